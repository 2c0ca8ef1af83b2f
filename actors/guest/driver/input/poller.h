/* Apps that poll: games and the like, which look at the keys and buttons once a frame, and so miss
 * a press that begins and ends between two looks. They are known by their windows' libraries. */
#pragma once

#include <sys/types.h>

#include "actors/guest/x11/ping.h"

/* Two frames at 60 Hz, for a game whose rules run slower than its drawing. */
#define POLLER_HOLD_MS 35

#define LIMIT_FRAME_WAIT_MS 5000

bool poller_owns(xcb_window_t window);

/* The poller's window that would get a key, or a click; else XCB_NONE. These ask the X server
 * nothing while no poller has a window. */
xcb_window_t poller_focused(void);
xcb_window_t poller_at_pointer(void);

/* Lives inside its owner, like a timer. */
struct poller_wait {
    struct ping ping;
    struct timer poll, limit;
    pid_t pid;
    int64_t earliest_ms, cpu_ms;
    ping_fn *fn;
    void *arg;
};

/* Calls fn once, later: when the app has had a look at the input so far and `least_ms` have passed,
 * or at the limit. It gets false only if the app has not read its events by then. */
void poller_wait_start(struct poller_wait *wait, xcb_window_t window, int64_t least_ms, ping_fn *fn,
                       void *arg);
void poller_wait_stop(struct poller_wait *wait);
