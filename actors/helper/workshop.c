/* The side of the helper that waits. The workshop's own is in workshop_process.c. */
#include "actors/helper/workshop.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <sha2.h>

#include "actors/helper/lifeline.h"
#include "actors/helper/progress.h"
#include "actors/helper/removal.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/process/child.h"
#include "proto/limits.h"
#include "proto/text.h"

#define NAME_DIGITS 12

static pid_t server_pid;

/* The workshop that this helper has started. */
static struct {
    struct child_watch process;
    bool ended;
} started;

struct visit {
    const char *prefix; /* of each line of progress */
    int fd;
    struct watch watch;
    struct buf unread;
    json_t *result;
    bool over;
};

void workshop_enable(int server_socket_fd)
{
    struct ucred maker = {0};
    socklen_t size = sizeof(maker);
    getsockopt(server_socket_fd, SOL_SOCKET, SO_PEERCRED, &maker, &size);
    server_pid = maker.pid;
}

bool workshop_is_enabled(void)
{
    return server_pid > 0;
}

/* Servers that share a run folder may differ in every setting, so each has its own workshops.
 * The name has the form that `prepare` gives its folders, by which a sweep knows both. */
static char *folder_for(const char *run, const struct provider *provider, const char *key)
{
    AUTO_FREE char *identity = xformat("%d %s %s", server_pid, provider->name, key);
    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)identity, strlen(identity), digest);
    return xformat("%s/ahead-%.*s", run, NAME_DIGITS, digest);
}

static int connect_to(const char *folder)
{
    AUTO_FREE char *path = xformat("%s/" WORKSHOP_SOCKET, folder);
    return socket_connect_unix(path, SOCK_NONBLOCK);
}

static void on_workshop_exit(UNUSED void *arg, UNUSED int status)
{
    started.ended = true;
}

/* The server alone holds the lifeline, so while that lasts, the pid is still the server's. */
static bool spawn(const char *folder, int owner_fd, int listen_fd, struct error *err)
{
    AUTO_FD int server_fd = (int)syscall(SYS_pidfd_open, server_pid, 0);
    if (!lifeline_check(err))
        return false;
    if (server_fd < 0)
        return error_errno(err, "watch the server");
    AUTO_FREE char *program = places_program("carrel-helper");
    struct child_spec spec = {.argv = (const char *const[]){program, "build", folder, NULL},
                              .fds = {-1, -1, -1, owner_fd, listen_fd, server_fd},
                              .fd_count = WORKSHOP_FD_COUNT,
                              .new_session = true};
    pid_t pid = child_spawn(&spec, err);
    started.ended = pid < 0 || !child_watch(&started.process, pid, on_workshop_exit, NULL);
    return pid > 0;
}

/* Gives a connection, which is made first, so that the workshop never begins with no helper. */
static int open_workshop(const char *folder, int owner_fd, const struct provider *provider,
                         const struct plan *plan, struct error *err)
{
    int64_t grace_s = 0;
    AUTO_FREE char *path = xformat("%s/" WORKSHOP_SOCKET, folder);
    AUTO_FD int listen_fd = socket_listen_unix(path, err);
    AUTO_FD int fd = listen_fd < 0 ? -1 : connect_to(folder);
    if (listen_fd >= 0 && fd < 0)
        error_fill_errno(err, "connect to %s", path);
    if (fd >= 0 && setting_number(CARREL_BUILD_GRACE_S, &grace_s, err) &&
        plan_hand_over(plan, folder,
                       JSON_OBJECT({"provider", json_text(provider->name)},
                                   {"grace_s", json_integer((json_int_t)grace_s)}),
                       err) &&
        spawn(folder, owner_fd, listen_fd, err))
        return fd_take(&fd);
    places_remove(folder, NULL);
    return -1;
}

static void on_readable(void *arg)
{
    struct visit *visit = arg;
    ssize_t got = fd_read_some(visit->fd, &visit->unread, 64 * KIB);
    visit->over = got == 0 || (got < 0 && errno != EAGAIN);
    size_t taken = 0;
    for (const char *end; (end = strchr(buf_text(&visit->unread) + taken, '\n'));) {
        const char *line = visit->unread.data + taken;
        size_t size = (size_t)(end - line);
        if (!text_starts(line, WORKSHOP_RESULT_MARK))
            log_line("%s%.*s", visit->prefix, (int)size, line);
        else if (!visit->result)
            visit->result = json_parse(line + 1, size - 1);
        taken += size + 1;
    }
    buf_drop_front(&visit->unread, taken);
    visit->over |= visit->result != NULL;
}

/* False, with no result, if the start is cancelled. The result is NULL if the workshop died. */
static bool follow(int fd, const char *prefix, json_t **result, struct error *err)
{
    struct visit visit = {.fd = fd, .prefix = prefix};
    watch_start(&visit.watch, fd, EV_READ, on_readable, &visit);
    bool over = lifeline_wait_flag(&visit.over, err);
    watch_stop(&visit.watch);
    buf_free(&visit.unread);
    if (!over)
        send(fd, "", 1, MSG_NOSIGNAL);
    *result = visit.result;
    return over;
}

/* Gives the workshop's result; or NULL if there is none to join, or it stopped without one. */
static json_t *join(const char *folder, const struct plan *plan, bool *cancelled, struct error *err)
{
    AUTO_FD int fd = connect_to(folder);
    if (fd < 0)
        return NULL;
    AUTO_FREE char *environment = plan_environment(plan);
    progress_phase("Waiting for another build of %s", environment);
    json_t *result = NULL;
    *cancelled = !follow(fd, "Waiting for another build: ", &result, err);
    return result;
}

static json_t *start_workshop(const char *folder, int *owner_fd, const struct provider *provider,
                              const struct plan *plan, struct error *err)
{
    AUTO_FD int fd = open_workshop(folder, *owner_fd, provider, plan, err);
    fd_close(owner_fd);
    json_t *result = NULL;
    if (fd < 0 || !follow(fd, "", &result, err) || result)
        return result;
    lifeline_wait_flag(&started.ended, NULL);
    removal_sweep_folder(folder, NULL);
    return error_null(err, ERROR_FAILED,
                      "The process that built the image was ended. Start again.");
}

bool workshop_build(const struct provider *provider, const struct plan *plan, const char *key,
                    struct error *err)
{
    AUTO_FREE char *run = places_run(err);
    if (!run)
        return false;
    AUTO_FREE char *folder = folder_for(run, provider, key);
    bool cancelled = false;
    json_auto_t *result = join(folder, plan, &cancelled, err);
    if (!result && !cancelled) {
        removal_sweep_folder(folder, NULL);
        AUTO_FD int owner_fd = places_own(folder, NULL);
        if (owner_fd < 0) {
            /* Another is just beginning or ending. The locks on layers keep the two apart. */
            text_random_hex(folder + strlen(folder) - NAME_DIGITS, NAME_DIGITS);
            owner_fd = places_own(folder, err);
        }
        result = owner_fd < 0 ? NULL : start_workshop(folder, &owner_fd, provider, plan, err);
    }
    return result && !json_to_error(result, err);
}
