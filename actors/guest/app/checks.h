/* The app's readiness checks. Each runs by itself, one run at a time, so that a check that hangs
 * delays no other and is never started twice. */
#pragma once

#include "actors/runtime/process/job.h"
#include "proto/words.h"

#define LIMIT_CHECK_MS 10000

struct check {
    const struct check_kind *kind;
    char *name;
    struct words argv;
    int port;

    bool running;
    int64_t verdict_serial; /* of its latest verdict; 0 before the first */
    char *problem;          /* that verdict; NULL if it passed */
    bool hopeless;          /* it will not pass before another launch */

    struct job *job;
    int socket_fd;
    struct watch connected;
    struct timer limit, again;
    int64_t failing_since_ms;
};

struct check_list {
    struct check *items;
    size_t count;
    int64_t serial; /* counts verdicts */
};

extern struct check_list checks;

/* Makes the checks that the app declares. `on_verdict` is called from the loop after verdicts. */
void checks_open(loop_fn *on_verdict);

/* Starts each check that is not running. */
void checks_run(void);

/* While this is on, a check that fails is run again: a window's when the desktop changes, and any
 * other after a pause that grows, as nothing tells when a port opens or a command would pass. */
void checks_repeat(bool on);

/* The desktop has changed. */
void checks_look_again(void);

/* Drops every run and verdict, which were about an earlier launch. */
void checks_forget(void);
