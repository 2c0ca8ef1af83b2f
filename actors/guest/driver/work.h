/* Whether the focused app is at work, going by its threads and those of the processes that it
 * started. A ping tells only of one thread, and X has no event for the others. */
#pragma once

#include "actors/guest/x11/x11.h"

/* Such work may have nothing to do with the input or the screen, so nobody waits longer for it. */
#define LIMIT_WORK_WAIT_MS 1000

bool work_goes_on(xcb_window_t window);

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
