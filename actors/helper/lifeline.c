#include "actors/helper/lifeline.h"

#include <errno.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    int fd;
    struct watch watch;
    bool ended;
    bool cancelled; /* it has ended by other means than a cut, before or since */
    char *cause;
} lifeline;

static void end(UNUSED void *arg)
{
    watch_stop(&lifeline.watch);
    lifeline.ended = lifeline.cancelled = true;
}

static void on_readable(UNUSED void *arg)
{
    char ignored[256];
    ssize_t got = read(lifeline.fd, ignored, sizeof(ignored));
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        end(NULL);
}

void lifeline_open(int fd)
{
    loop_on_signal(SIGTERM, end, NULL);
    loop_on_signal(SIGINT, end, NULL);
    loop_on_signal(SIGHUP, end, NULL);
    signal(SIGCHLD, SIG_DFL);
    lifeline.fd = fd;
    if (fd < 0)
        return;
    /* A file or /dev/null cannot be waited on, and holds nothing up. */
    struct stat status;
    if (fstat(fd, &status) == 0 &&
        (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(fd)))
        watch_start(&lifeline.watch, fd, EV_READ, on_readable, NULL);
    else
        end(NULL);
}

void lifeline_end(void)
{
    end(NULL);
}

void lifeline_cut(const char *format, ...)
{
    if (lifeline.ended)
        return;
    va_list args;
    va_start(args, format);
    lifeline.cause = xvformat(format, args);
    va_end(args);
    lifeline.ended = true;
}

void lifeline_forgive(void)
{
    free(TAKE(lifeline.cause));
    lifeline.ended = lifeline.cancelled;
}

const char *lifeline_cause(void)
{
    return lifeline.cause;
}

bool lifeline_check(struct error *err)
{
    event_base_loop(loop_base(), EVLOOP_NONBLOCK | EVLOOP_ONCE);
    if (lifeline.cause)
        return error_set(err, ERROR_FAILED, "%s", lifeline.cause);
    return !lifeline.ended || error_set(err, ERROR_CANCELLED, "Stopped before it was finished.");
}

void lifeline_wait(void)
{
    while (!lifeline.ended)
        loop_turn();
}

bool lifeline_wait_flag(const bool *flag, struct error *err)
{
    while (!*flag && !lifeline.ended)
        loop_turn();
    if (!*flag)
        lifeline_check(err); /* for its error; it turns the loop, which may yet set the flag */
    return *flag;
}

static void set_flag(void *flag)
{
    *(bool *)flag = true;
}

bool lifeline_wait_readable(int fd, const struct child_watch *child, int64_t timeout_ms,
                            struct error *err)
{
    bool readable = false, late = false;
    struct watch watch = {0};
    struct timer timer = {0};
    if (fd >= 0)
        watch_start(&watch, fd, EV_READ, set_flag, &readable);
    timer_start(&timer, timeout_ms, set_flag, &late);
    while (!readable && !late && child->pid && !lifeline.ended)
        loop_turn();
    watch_stop(&watch);
    timer_stop(&timer);
    return lifeline_check(err) && readable;
}

static void keep_status(void *arg, int status)
{
    *(int *)arg = status;
}

bool lifeline_wait_child(pid_t pid, int *status, struct error *err)
{
    struct child_watch child = {0};
    if (!child_watch(&child, pid, keep_status, status))
        return error_errno(err, "watch process %d", pid);
    while (child.pid) {
        if (lifeline.ended)
            child_signal(&child, SIGKILL);
        loop_turn();
    }
    return lifeline_check(err);
}

/* No event tells of a free lock, so a child blocks for it. The lock belongs to the open file,
 * which we share, and so stays ours when the child has gone. */
bool lifeline_wait_lock(int fd, int kind, struct error *err)
{
    if (flock(fd, kind | LOCK_NB) == 0)
        return true;
    pid_t parent = getpid();
    pid_t pid = errno == EWOULDBLOCK ? fork() : -1;
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(fd, 0);
        closefrom(1);
        _exit(getppid() == parent && flock(0, kind) == 0 ? 0 : 1);
    }
    int status = -1;
    if (pid < 0)
        return error_errno(err, "take a lock in the image cache");
    return lifeline_wait_child(pid, &status, err) &&
           (status == 0 || error_set(err, ERROR_FAILED, "The wait for another build %s.",
                                     child_ending(status).text));
}
