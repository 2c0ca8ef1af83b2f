/* The process's one event loop. Main thread only.
 *
 * Timers and watches live inside their owners' structs: a zeroed one is stopped, stopping twice is
 * harmless, and one must be stopped before its memory goes. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "proto/memory.h"

typedef void loop_fn(void *arg);

/* Made on first use, which also has SIGPIPE ignored. */
struct event_base *loop_base(void);

/* Runs until loop_stop(). */
void loop_run(void);
void loop_stop(void);

/* Waits for events and handles them, once. For programs that are written as straight-line code. */
void loop_turn(void);

/* From now on the signal is blocked and handled in the loop. Call it before any thread starts. */
void loop_on_signal(int signal_number, loop_fn *fn, void *arg);

int64_t loop_now_ms(void); /* monotonic */
int64_t loop_epoch_us(void);

struct timer {
    struct event event;
    loop_fn *fn;
    void *arg;
};

/* Calls fn once, never from inside this call. Starting a running timer restarts it. */
void timer_start(struct timer *timer, int64_t delay_ms, loop_fn *fn, void *arg);
void timer_stop(struct timer *timer);
bool timer_running(const struct timer *timer);

struct watch {
    struct event event;
    loop_fn *fn;
    void *arg;
};

/* Calls fn whenever the descriptor is ready for `what`: EV_READ or EV_WRITE, perhaps with EV_ET.
 * Stop the watch before closing the descriptor. */
void watch_start(struct watch *watch, int fd, short what, loop_fn *fn, void *arg);
void watch_stop(struct watch *watch);
bool watch_running(const struct watch *watch);
