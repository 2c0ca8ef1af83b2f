/* Waiting until a window's app has handled all that it was sent. That is a ping where the app
 * answers one. Otherwise its process is watched until it sleeps and is not woken. */
#pragma once

#include <sys/types.h>

#include "actors/guest/x11/ping.h"

/* Lives inside its owner, like a timer. */
struct idle_wait {
    struct ping ping;
    struct timer poll;
    int64_t deadline_ms, switches;
    pid_t pid;
    int quiet_polls;
    ping_fn *fn;
    void *arg;
};

/* Calls fn once, later, with false only if the time ran out. XCB_NONE, and a window that goes,
 * count as idle. */
void idle_wait_start(struct idle_wait *wait, xcb_window_t window, int64_t timeout_ms, ping_fn *fn,
                     void *arg);
void idle_wait_stop(struct idle_wait *wait);
