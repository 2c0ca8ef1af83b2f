/* Whether the focused app is at work, going by its threads and those of the processes that it
 * started. A ping tells only of one thread, and X has no event for the others. */
#pragma once

#include "actors/guest/x11/x11.h"

/* Such work may have nothing to do with the input or the screen, so that input waits no longer. */
#define LIMIT_WORK_WAIT_MS 1000

/* One look can miss work that passes from a thread not yet read to one already read. */
#define WORK_QUIET_SAMPLES 3
#define WORK_SAMPLE_MS 1

/* 0 if no app's window has the focus. */
pid_t work_focused_app(void);

bool work_goes_on(pid_t app);

/* Whether work_goes_on() has lately found that app at rest. If so, what it does now is a
 * job with an end, such as loading a file, and not what it always does. */
bool work_is_new(pid_t app);

/* Lives inside its owner, like a timer. */
struct work_wait {
    struct timer sample;
    int64_t deadline_ms;
    int quiet_samples;
    loop_fn *fn;
    void *arg;
};

/* Calls fn once, later: when the focused app rests, or at the limit. */
void work_wait_start(struct work_wait *wait, loop_fn *fn, void *arg);
void work_wait_stop(struct work_wait *wait);
