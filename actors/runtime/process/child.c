#include "actors/runtime/process/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"

#define EXIT_NOT_STARTED 127

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *child_find(const char *name)
{
    const char *path = getenv("PATH");
    AUTO_FREE char *folders = xstrdup(path && *path ? path : "/usr/local/bin:/usr/bin:/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *candidate = xformat("%s/%s", folder, name);
        if (folder[0] == '/' && is_program(candidate))
            return TAKE(candidate);
    }
    return NULL;
}

static bool is_overridden(const char *variable, const char *const *overrides)
{
    size_t name_size = strcspn(variable, "=") + 1;
    for (; overrides && *overrides; overrides++)
        if (strncmp(*overrides, variable, name_size) == 0)
            return true;
    return false;
}

static void build_environment(const struct child_spec *spec, struct words *env)
{
    for (char **variable = environ; !spec->clean_env && *variable; variable++)
        if (!is_overridden(*variable, spec->env))
            words_add(env, *variable);
    if (spec->env)
        words_add_list(env, spec->env);
}

bool child_place_descriptors(const int *fds, int fd_count, int *report_fd)
{
    int count = MAX(fd_count, 3);
    int parked[CHILD_MAX_FDS + 1];
    /* All move out of the way first, since one may sit where another is going. */
    for (int i = 0; i <= count; i++) {
        int fd = i == count ? *report_fd : i < fd_count ? fds[i] : -1;
        if (fd < 0)
            fd = open("/dev/null", O_RDWR | O_CLOEXEC);
        parked[i] = fcntl(fd, F_DUPFD_CLOEXEC, count + 1);
        if (parked[i] < 0)
            return false;
    }
    *report_fd = parked[count];
    for (int i = 0; i <= count; i++)
        if (dup3(parked[i], i, i == count ? O_CLOEXEC : 0) < 0)
            return false;
    *report_fd = count;
    closefrom(count + 1);
    return true;
}

void child_reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Between fork and exec: other threads may have held locks, so only system calls are safe. */
_Noreturn static void become(const struct child_spec *spec, const char *program,
                             const char *const *env, pid_t parent, int report_fd)
{
    if (spec->new_session)
        setsid();
    child_reset_signals();
    if (spec->death_signal) {
        prctl(PR_SET_PDEATHSIG, spec->death_signal);
        if (getppid() != parent)
            _exit(EXIT_NOT_STARTED);
    }
    if ((!spec->cwd || chdir(spec->cwd) == 0) &&
        child_place_descriptors(spec->fds, spec->fd_count, &report_fd))
        execve(program, (char *const *)spec->argv, (char *const *)env);
    int cause = errno;
    (void)!write(report_fd, &cause, sizeof(cause));
    _exit(EXIT_NOT_STARTED);
}

static pid_t fork_and_exec(const struct child_spec *spec, const char *program)
{
    AUTO_WORDS struct words env = {0};
    build_environment(spec, &env);
    AUTO_FD int report_fd = -1, its_report_fd = -1;
    if (!fd_pipe(&report_fd, &its_report_fd, NULL))
        return -1;
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        become(spec, program, words_list(&env), parent, its_report_fd);
    fd_close(&its_report_fd);

    int cause = 0;
    if (pid < 0 || TEMP_FAILURE_RETRY(read(report_fd, &cause, sizeof(cause))) <= 0)
        return pid;
    waitpid(pid, NULL, 0);
    errno = cause;
    return -1;
}

pid_t child_spawn(const struct child_spec *spec, struct error *err)
{
    const char *name = spec->argv[0];
    AUTO_FREE char *program = strchr(name, '/') ? xstrdup(name) : child_find(name);
    errno = ENOENT;
    pid_t pid = program ? fork_and_exec(spec, program) : -1;
    if (pid < 0 && spec->cwd && program && !file_exists(AT_FDCWD, spec->cwd))
        error_fill_errno(err, "run %s in %s", name, spec->cwd);
    else if (pid < 0)
        error_fill_errno(err, "run %s", name);
    return pid;
}

static void on_pidfd(void *arg)
{
    struct child_watch *child = arg;
    int status = -1;
    if (waitpid(child->pid, &status, WNOHANG) <= 0)
        status = -1;
    child_unwatch(child);
    child->fn(child->arg, status);
}

bool child_watch(struct child_watch *child, pid_t pid, child_exit_fn *fn, void *arg)
{
    child_unwatch(child);
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return false;
    *child = (struct child_watch){.pid = pid, .pidfd = pidfd, .fn = fn, .arg = arg};
    watch_start(&child->watch, pidfd, EV_READ, on_pidfd, child);
    return true;
}

void child_unwatch(struct child_watch *child)
{
    if (child->pid == 0)
        return;
    watch_stop(&child->watch);
    fd_close(&child->pidfd);
    child->pid = 0;
}

void child_signal(const struct child_watch *child, int signal_number)
{
    if (child->pid != 0)
        syscall(SYS_pidfd_send_signal, child->pidfd, signal_number, NULL, 0);
}

struct child_ending child_ending(int status)
{
    struct child_ending ending = {"ended"};
    if (status != -1 && WIFEXITED(status)) {
        snprintf(ending.text, sizeof(ending.text), "exited with status %d", WEXITSTATUS(status));
    } else if (status != -1) {
        const char *name = sigabbrev_np(WTERMSIG(status));
        snprintf(ending.text, sizeof(ending.text), "was killed by SIG%s", name ? name : "RT");
    }
    return ending;
}
