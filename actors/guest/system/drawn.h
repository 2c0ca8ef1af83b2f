/* Telling when a new window is there for a person: painted, and its app waiting for input.
 *
 * A mapped window is neither, and X has no event for either. So from the map on, and only until the
 * answer, this samples the window's pixels and the state of the app's threads. */
#pragma once

#include "actors/guest/x11/ping.h"
#include "actors/runtime/process/process.h"

/* A window of one colour passes after this long. So does an app that never rests, but that is
 * counted in its own processor time, which a loaded host does not use up. */
#define LIMIT_DRAWN_MS 3000
#define LIMIT_DRAWN_WALL_MS 20000

/* Chooses the processes that work for the window, beside its owner and the owner's children. */
typedef void drawn_choose_fn(void *arg, struct process_list *list);

/* Lives inside its owner, like a timer. */
struct drawn_wait {
    struct timer sample;
    struct ping ping;
    xcb_window_t window;
    int64_t started_ms;
    int64_t cpu_ms, cpu_worked_ms; /* at the last sample; and since the first */
    int quiet_samples;
    drawn_choose_fn *choose;
    loop_fn *fn;
    void *arg;
};

/* Calls fn once, later; also if the window goes, but never while its app ignores a ping. `choose`
 * may be NULL. */
void drawn_wait_start(struct drawn_wait *wait, xcb_window_t window, drawn_choose_fn *choose,
                      loop_fn *fn, void *arg);
void drawn_wait_stop(struct drawn_wait *wait);
