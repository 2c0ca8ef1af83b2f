/* Tracing, filters of system calls, and making processes. */
#include <errno.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actors/helper/local/filter_program.h"
#include "actors/helper/local/snapshot/shim/shim.h"

#define SYSCALL_ARGUMENTS 6

pid_t shim_dumped(void)
{
    const char *pid = getenv(DUMPED_VARIABLE);
    return pid ? (pid_t)strtol(pid, NULL, 10) : 0;
}

/* CRIU's action script is no business of ours. */
__attribute__((constructor)) static void stay_here(void)
{
    unsetenv("LD_PRELOAD");
}

struct confinement {
    char name[32];
    long filters; /* -1 if it cannot be told */
};

static struct confinement confinement_of(pid_t thread)
{
    struct confinement found = {.filters = -1};
    char path[64], line[256];
    snprintf(path, sizeof(path), "/proc/%d/status", thread);
    FILE *status = fopen(path, "re");
    while (status && fgets(line, sizeof(line), status)) {
        char *value = line;
        const char *key = strsep(&value, "\t");
        if (value && strcmp(key, "Name:") == 0)
            snprintf(found.name, sizeof(found.name), "%.*s", (int)strcspn(value, "\n"), value);
        else if (value && strcmp(key, "Seccomp_filters:") == 0)
            found.filters = strtol(value, NULL, 10);
    }
    if (status)
        fclose(status);
    return found;
}

/* Only the host's root may read a filter. Those that we have too come from the host, and a copy
 * inherits them as we did. One more is carrel's. Any further one would be lost, so it is refused.
 */
static long give_filter(pid_t thread, unsigned long index, void *out)
{
    struct confinement its = confinement_of(thread), ours = confinement_of(getpid());
    if (ours.filters < 0 || its.filters != ours.filters + 1) {
        dprintf(STDERR_FILENO,
                CAUSE_MARK "the process \"%s\" has a filter of system calls of its own, which a "
                           "copy would lose. For Firefox, start the computer with forkable: true\n",
                its.name);
        errno = EPERM;
        return -1;
    }
    if (index > 0) {
        errno = ENOENT;
        return -1;
    }
    if (out)
        memcpy(out, filter_program, sizeof(filter_program));
    return sizeof(filter_program) / sizeof(*filter_program);
}

EXPORTED long ptrace(enum __ptrace_request request, ...)
{
    va_list args;
    va_start(args, request);
    pid_t pid = va_arg(args, pid_t);
    unsigned long address = va_arg(args, unsigned long);
    void *data = va_arg(args, void *);
    va_end(args);
    if (request == PTRACE_SECCOMP_GET_FILTER)
        return give_filter(pid, address, data);
    if (request == PTRACE_SECCOMP_GET_METADATA) {
        ((struct __ptrace_seccomp_metadata *)data)->flags = FILTER_FLAGS;
        return sizeof(struct __ptrace_seccomp_metadata);
    }
    /* Nor may we suspend a filter. Carrel's allows all that CRIU has a process do. */
    if (request == PTRACE_SETOPTIONS)
        return NEXT(ptrace)(request, pid, address,
                            (unsigned long)data & ~(unsigned long)PTRACE_O_SUSPEND_SECCOMP);
    long result = NEXT(ptrace)(request, pid, address, data);
    /* CRIU lets the processes go one by one, and one that runs may end one that still waits. */
    return request == PTRACE_DETACH && result < 0 && errno == ESRCH ? 0 : result;
}

/* Before 4.2, CRIU's helpers share their working folder, and so cannot enter a mount namespace. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's are reserved
EXPORTED long syscall(long number, ...)
{
    void *words[SYSCALL_ARGUMENTS];
    va_list args;
    va_start(args, number);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        words[i] = va_arg(args, void *);
    va_end(args);
    if (number == SYS_clone3 && (size_t)words[1] >= CLONE_ARGS_SIZE_VER0 && words[0] &&
        !shim_dumped())
        ((struct clone_args *)words[0])->flags &= ~(__u64)CLONE_FS;
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
