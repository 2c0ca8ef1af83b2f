#include "actors/judge/confine.h"

#include <bsd/string.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/judge/filter.h"
#include "actors/judge/limits.h"
#include "actors/runtime/files/file.h"

/* After so many, every file is shunned: a home of hostile files must not hold up its grade. */
#define LIMIT_SHUNNED_FILES 3
#define LIMIT_ORDER_CPU_S 300

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_SHADOW_MEMORY
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define HAS_SHADOW_MEMORY
#endif

/* What the child leaves for its parent. */
struct slate {
    char path[PATH_MAX];
    bool refused;
    struct error refusal;
};

static struct slate *slate;
static json_t *shunned; /* the reason for each path */

bool confine_turn_to(const char *path, struct error *err)
{
    if (!slate)
        return true;
    strlcpy(slate->path, path, sizeof(slate->path));
    alarm(LIMIT_JUDGE_FILE_S);
    const char *reason = json_get_text(shunned, slate->path, NULL);
    if (!reason && json_object_size(shunned) >= LIMIT_SHUNNED_FILES)
        reason = "too many other files could not be read";
    return !reason || error_set(err, ERROR_FAILED, "%s", reason);
}

static bool cap(int resource, rlim_t most, struct error *err)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur <= most)
        return true;
    return setrlimit(resource, &(struct rlimit){most, most}) == 0 ||
           error_errno(err, "cap the judge's resources");
}

static bool confine_self(pid_t parent, struct error *err)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(LIMIT_JUDGE_FILE_S);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        return error_errno(err, "tie the judge's reader to the judge");
#ifndef HAS_SHADOW_MEMORY /* which takes terabytes of addresses */
    if (!cap(RLIMIT_AS, LIMIT_JUDGE_MEMORY_BYTES, err))
        return false;
#endif
    return cap(RLIMIT_CORE, 0, err) && cap(RLIMIT_CPU, LIMIT_ORDER_CPU_S, err) &&
           filter_allow_only_reading(err);
}

/* Its stdout is a pipe to the parent, which passes on only the answer of a child that ended well.
 */
static _Noreturn void be_child(confined_fn *serve, const json_t *order, pid_t parent, int out_fd)
{
    struct error *err = &slate->refusal;
    json_t *result = NULL;
    if (dup2(out_fd, STDOUT_FILENO) < 0)
        _exit(EXIT_FAILURE);
    close(STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    if (confine_self(parent, err))
        result = serve(order, err);
    slate->refused = !result;
    _exit(!result || fd_write_json_line(STDOUT_FILENO, result) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static bool run_child(confined_fn *serve, const json_t *order, struct buf *answer, int *status,
                      struct error *err)
{
    AUTO_FD int read_fd = -1, write_fd = -1;
    if (!fd_pipe(&read_fd, &write_fd, err))
        return false;
    *slate = (struct slate){0};
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        be_child(serve, order, parent, write_fd);
    if (child < 0)
        return error_errno(err, "start the judge's reader");
    fd_close(&write_fd);
    while (answer->size < LIMIT_JUDGE_MEMORY_BYTES && fd_read_some(read_fd, answer, MIB) > 0)
        continue;
    fd_close(&read_fd);
    return waitpid(child, status, 0) == child || error_errno(err, "wait for the judge's reader");
}

static bool run_until_answered(confined_fn *serve, const json_t *order, struct error *err)
{
    for (;;) {
        AUTO_BUF struct buf answer = {0};
        int status;
        if (!run_child(serve, order, &answer, &status, err))
            return false;
        if (status == 0 && slate->refused)
            return error_set(err, ERROR_FAILED, "%.2000s", slate->refusal.text);
        if (status == 0)
            return fd_write_all(STDOUT_FILENO, answer.data, answer.size) ||
                   error_errno(err, "write the answer");
        slate->path[sizeof(slate->path) - 1] = '\0';
        if (!*slate->path || json_object_get(shunned, slate->path) ||
            json_object_size(shunned) >= LIMIT_SHUNNED_FILES)
            return error_set(err, ERROR_FAILED, "the judge's reader died, with status %d", status);
        json_object_set_new_nocheck(
            shunned, slate->path,
            WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM
                ? json_format("reading it took over %d s", LIMIT_JUDGE_FILE_S)
                : json_string("reading it took too much memory, or crashed the reader"));
    }
}

bool confine_run(confined_fn *serve, const json_t *order, struct error *err)
{
    void *shared =
        mmap(NULL, sizeof(*slate), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_errno(err, "share memory with the judge's reader");
    slate = shared;
    shunned = json_object();
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status */
    bool answered = run_until_answered(serve, order, err);
    json_decref(TAKE(shunned));
    munmap(TAKE(slate), sizeof(*slate));
    return answered;
}
