/* Starting programs, never through a shell, and learning of their end. */
#pragma once

#include <sys/types.h>

#include "actors/runtime/loop/loop.h"
#include "proto/error.h"

#define CHILD_MAX_FDS 12

struct child_spec {
    const char *const *argv; /* argv[0] is looked up on our PATH unless it has a slash */
    const char *const *env;  /* NAME=value words, laid over our environment; may be NULL */
    bool clean_env;          /* start from an empty environment instead */
    const char *cwd;         /* NULL keeps ours */

    /* fds[i] becomes the child's descriptor i, and -1 means /dev/null, as do 0 to 2 where the
     * count leaves them out. The child gets no others. */
    int fds[CHILD_MAX_FDS];
    int fd_count;

    bool new_session; /* so that its pid names a process group of its own */
    int death_signal; /* sent to it when we die, unless 0 */
};

/* Returns the pid once the program runs, with default signals; or -1, with errno and err set. */
pid_t child_spawn(const struct child_spec *spec, struct error *err);

/* For whoever forks by other means, just before exec. The first puts `fds` in their places as in a
 * spec, moves *report_fd, which closes on exec, to just above them, and closes all others. */
bool child_place_descriptors(const int *fds, int fd_count, int *report_fd);
void child_reset_signals(void);

/* `status` is as from waitpid, or -1 for a process that is not ours to reap. */
typedef void child_exit_fn(void *arg, int status);

/* Lives inside its owner, like a timer. */
struct child_watch {
    struct watch watch;
    pid_t pid; /* 0 once it has ended or is no longer watched */
    int pidfd;
    child_exit_fn *fn;
    void *arg;
};

/* Calls fn once when the process ends, having reaped it. False if there is no such process. */
bool child_watch(struct child_watch *child, pid_t pid, child_exit_fn *fn, void *arg);
void child_unwatch(struct child_watch *child);

/* Signals the watched process, and never another that has taken its pid. */
void child_signal(const struct child_watch *child, int signal_number);

/* "exited with status 3", "was killed by SIGSEGV", or "ended" for -1. */
struct child_ending {
    char text[48];
};
struct child_ending child_ending(int status);

/* The first executable of that name on PATH, or NULL. The caller frees it. */
char *child_find(const char *name);
