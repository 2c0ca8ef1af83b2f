#include "actors/helper/local/instance.h"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/greeting.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/local/ids.h"
#include "actors/helper/local/kernel.h"
#include "actors/helper/local/snapshot/criu.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "proto/computer.h"
#include "proto/text.h"

#define GUEST_LISTEN_FD 3
#define KILL_TIMEOUT_MS 5000

static void release(struct instance *instance)
{
    if (!instance->used)
        return;
    instance->used = false;
    network_close(&instance->network);
    fd_close(&instance->stdin_fd);
    fd_close(&instance->stdout_fd);
    fd_close(&instance->its_stdout_fd);
    output_free(&instance->complaints);
}

static void on_exit_status(void *arg, int status)
{
    struct instance *instance = arg;
    if (instance->killed) {
        release(instance);
        return;
    }
    instance->status = instance->restored ? criu_status_of_init(status) : status;
    output_close(&instance->complaints);
    AUTO_FREE char *said = instance->restored
                               ? criu_last_words(&instance->complaints)
                               : text_last_line(buf_text(&instance->complaints.kept));
    AUTO_FREE char *cause = xformat("The computer's init %s%s%s",
                                    child_ending(instance->status).text, *said ? ": " : ".", said);
    instance->on_end(instance, cause);
}

bool instance_spawn(struct instance *instance, const struct stack *stack, const char *image,
                    int listen_fd, struct error *err)
{
    *instance = (struct instance){instance->caps,        instance->on_end,   true,
                                  image != NULL,         .stdin_fd = -1,     .stdout_fd = -1,
                                  .network.exit_fd = -1, .its_stdout_fd = -1};
    AUTO_FD int its_stdin_fd = -1;
    if (!fd_pipe(&its_stdin_fd, &instance->stdin_fd, err) ||
        !fd_pipe(&instance->stdout_fd, &instance->its_stdout_fd, err) ||
        !output_open(&instance->complaints, !image, err))
        return false;

    const struct caps *caps = &instance->caps;
    AUTO_FREE char *guest = places_program("guest");
    AUTO_FREE char *disk = xformat("size=%lldm,nr_inodes=%d,uid=%d,gid=%d",
                                   (long long)caps->disk_mib, LIMIT_DISK_FILES, IDS_USER, IDS_USER);
    AUTO_FREE char *own = xformat("%s,mode=755", disk);
    struct sandbox_spec spec = {
        .argv = (const char *const[]){GUEST_PROGRAM, "init", NULL},
        .env = (const char *const[]){NULL},
        .fds = {its_stdin_fd, instance->its_stdout_fd,
                instance->complaints.write_fd, [GUEST_LISTEN_FD] = listen_fd},
        .fd_count = 4,
        .power = caps->has_root ? SANDBOX_SUDOER : SANDBOX_USER,
        .most_processes = (int)caps->processes,
        .cgroup_fds = caps->join_fds,
        .cgroup_count = COUNT_OF(caps->join_fds),
        .rootfs = {.layers = &stack->files,
                   .layer_count = stack->files.count,
                   .scratch = caps->has_root ? disk : NULL,
                   .mounts = {{.target = GUEST_FOLDER, .source = guest},
                              {.target = COMPUTER_HOME, .options = own},
                              {.target = "/run", .options = own},
                              {.target = "/tmp", .options = disk},
                              {.target = "/dev/shm", .options = disk}}},
    };
    pid_t pid = image ? criu_restore(&spec, image, err) : sandbox_spawn(&spec, err);
    return pid > 0 && (child_watch(&instance->process, pid, on_exit_status, instance) ||
                       error_errno(err, "watch the computer"));
}

/* Nothing of the computer's runs before it is greeted, so by then all its bounds are in place. */
bool instance_greet(struct instance *instance, const struct plan *plan, struct error *err)
{
    if (plan->outbound && !network_open(&instance->network, instance->process.pid, err))
        return false;
    if (!instance->restored)
        return greeting_send(plan, instance->stdin_fd, GUEST_LISTEN_FD, err);
    /* If it has ended, the wait for it says why. */
    if (fd_write_all(instance->stdin_fd, "", 1))
        greeting_send_to_copy(plan, instance->stdin_fd);
    return true;
}

/* Init and the freezer each write a byte, in either order. We keep the other end of their stdout
 * too, so that only those wake us. */
bool instance_await(struct instance *instance, int64_t limit_ms, struct error *err)
{
    int words = 0, wanted = instance->restored ? 2 : 1;
    for (char word;
         words < wanted &&
         lifeline_wait_readable(instance->stdout_fd, &instance->process, limit_ms, err) &&
         instance->process.pid && read(instance->stdout_fd, &word, 1) == 1;)
        words++;
    if (words == wanted)
        return true;
    if (!lifeline_check(err))
        return false;
    if (instance->process.pid)
        return error_set(err, ERROR_FAILED, "it had not come back after %lld s",
                         (long long)limit_ms / 1000);
    AUTO_FREE char *cause = criu_cause(&instance->complaints);
    return *cause ? error_set(err, ERROR_FAILED, "%s", cause)
                  : error_set(err, ERROR_FAILED, "it %s", child_ending(instance->status).text);
}

pid_t instance_init(const struct instance *instance)
{
    pid_t pid = instance->process.pid;
    if (!instance->restored)
        return pid;
    /* CRIU, which may not have been reaped yet, is the older child. */
    AUTO_FREE char *task = xformat("/proc/%d/task/%d", pid, pid);
    AUTO_FREE char *children = kernel_read(task, "children");
    pid_t last = 0;
    for (char *rest = children; (pid = (pid_t)strtol(rest, &rest, 10));)
        last = pid;
    return last;
}

void instance_kill(struct instance *instance)
{
    instance->killed = true;
    child_signal(&instance->process, SIGKILL);
}

bool instance_kill_process(pid_t pid, int pidfd, struct error *err)
{
    syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
    return poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, KILL_TIMEOUT_MS) == 1 ||
           error_set(err, ERROR_CLEANUP_INCOMPLETE,
                     "The computer's init, process %d, has not ended %d s after SIGKILL.", pid,
                     KILL_TIMEOUT_MS / 1000);
}

bool instance_halt(struct instance *instance, struct error *err)
{
    pid_t pid = instance->process.pid;
    if (pid && !instance_kill_process(pid, instance->process.pidfd, err))
        return false;
    child_unwatch(&instance->process);
    if (pid)
        waitpid(pid, NULL, 0);
    release(instance);
    return true;
}
