/* The supervisor's side of a computer's actor: its process, its link, and whether it still answers.
 */
#pragma once

#include <sys/types.h>

#include "actors/runtime/link/mailbox.h"
#include "actors/runtime/loop/loop.h"
#include "supervisor/fleet/folder.h"

/* Gets each message, whose members it may take. False, with the reason, has the actor killed. */
typedef bool actor_fn(void *arg, struct msg *msg, struct error *err);

/* Lives inside its owner, who sets the first group. One struct serves each actor in turn. */
struct actor {
    const char *name; /* for the log */
    actor_fn *fn;
    void *arg;
    const char *const *env; /* laid over ours */

    pid_t pid;          /* 0 once it is reaped */
    struct mailbox box; /* closed once it is killed */
    int generation;
    struct timer tick;
    bool busy;
    int silent_ticks;     /* 0 when no ping is unanswered */
    int64_t processor_ms; /* that it had used at the last tick */
    int reports;          /* since the last tick or answer */
};

bool actor_spawn(struct actor *actor, struct folder *folder, struct error *err);

/* A busy actor is asked for its status more often, so a hang is found sooner. */
void actor_set_busy(struct actor *actor, bool busy);

/* Ends the link at once. The reason is logged, unless it is NULL. */
void actor_kill(struct actor *actor, const char *reason);

/* Its process has been waited for, with that status. */
void actor_reaped(struct actor *actor, int status);
