/* The programs that init runs. Init is the parent of them all, apps included, so that what one
 * printed and how it ended outlast the server that asked for it. */
#pragma once

#include <bsd/sys/queue.h>

#include "actors/runtime/process/child.h"
#include "actors/runtime/process/process.h"
#include "proto/buf.h"
#include "proto/limits.h"
#include "proto/words.h"

#define LIMIT_PROGRAM_OUTPUT_BYTES (32 * KIB)
#define LIMIT_RUNNING_LAUNCHES 64

/* Set, for each program that is started, to that program's id. Children inherit it. */
#define PROCESS_MARK "CARREL_PROGRAM"

enum program_kind {
    PROGRAM_SCREEN,  /* the X server, whose end is the computer's */
    PROGRAM_DESKTOP, /* restarted; the computer ends if it cannot stay up */
    PROGRAM_SERVER,  /* restarted */
    PROGRAM_SERVICE, /* restarted */
    PROGRAM_APP,     /* started on request, any number of times */
};

struct program;

/* Sets descriptors from 3 up for one start. The program closes them once the child has them. */
typedef bool program_prepare_fn(struct program *program, struct child_spec *spec,
                                struct error *err);

struct program {
    TAILQ_ENTRY(program) link;
    enum program_kind kind;
    char *name;
    char *id;        /* unlike the name, unique */
    const char *app; /* the app that it belongs to, or NULL */
    struct words argv, env;
    char *cwd;
    program_prepare_fn *prepare;

    pid_t pid;         /* of the latest start, or 0 */
    bool alive;        /* that process has not ended */
    int status;        /* how it ended, as from waitpid; for an app, see program_reap() */
    bool failed_alone; /* that process itself failed, with no earlier start still running */
    int starts;
    int64_t started_ms;
    pid_t sessions[LIMIT_RUNNING_LAUNCHES]; /* of the starts that still have a process */
    size_t session_count;
    pid_t last_seen; /* of an app: one of its processes, when they were last listed */

    bool scripted; /* of a server: its app's session scripts have run */
    bool held;     /* not to be restarted for now */
    int quick_failures;
    int64_t pause_ms;
    struct timer pause;

    int output_fds[2];
    struct watch output_watch;
    struct buf output;     /* the end of it */
    int64_t output_offset; /* how much it has printed in all */
};

TAILQ_HEAD(program_list, program);
extern struct program_list programs;

/* Called when a program, or a process of an app, has ended. */
void program_on_end(void (*fn)(struct program *program));

/* The program lasts as long as init. `app` must too. */
struct program *program_add(enum program_kind kind, const char *name, const char *app);
struct program *program_find(enum program_kind kind, const char *app);

bool program_start(struct program *program, struct error *err);

/* Starts one that is to be kept running. A failure goes to its output, and it is tried again. */
void program_keep(struct program *program);

/* Stops its restarts; or allows them again, and starts it now if it has ended. */
void program_hold(struct program *program, bool held);

/* Reaps every child that has ended. An app's status is the failure of any process that init reaps
 * from its latest launch, because launchers such as gtk-launch leave the real app to init. */
void program_reap(void);

/* Adds what that descriptor has, which must not block, to the program's output. */
void program_read_output(struct program *program, int fd);

/* Chooses the processes that the program has started, their descendants aside. */
void program_choose(const struct program *program, struct process_list *list);
