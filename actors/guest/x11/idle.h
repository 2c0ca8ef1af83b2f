/* Waiting until a window's app has handled all that it was sent. That is a ping where the app
 * answers one. Otherwise the threads that handle its events are watched until they sleep and are
 * not woken. */
#pragma once

#include <sys/types.h>

#include "actors/guest/x11/ping.h"

#define IDLE_THREADS 8

/* Lives inside its owner, like a timer. */
struct idle_wait {
    struct ping ping;
    struct timer poll;
    int64_t deadline_ms, switches;
    pid_t pid, threads[IDLE_THREADS];
    pid_t java_reader; /* the one among them that reads the events, or 0 */
    int thread_count, quiet_polls;
    xcb_window_t unwoken; /* Java's, until it has been woken */
    ping_fn *fn;
    void *arg;
};

/* Calls fn once, later, with false only if the time ran out. XCB_NONE, and a window that goes,
 * count as idle. */
void idle_wait_start(struct idle_wait *wait, xcb_window_t window, int64_t timeout_ms, ping_fn *fn,
                     void *arg);
void idle_wait_stop(struct idle_wait *wait);

/* How often the process's first thread has gone to sleep; or -1 unless it sleeps now. */
int64_t idle_count_sleeps(pid_t pid);

/* Whether the X server sleeps, and so owes no app an answer. True where that cannot be seen. A
 * round trip does not show this, since the server puts a quiet client before a busy one. */
bool idle_server_rests(void);

/* Java sleeps for up to 500 ms over events that another of its threads took from the socket. Any
 * new one wakes it. */
void idle_wake_java(xcb_window_t window);
