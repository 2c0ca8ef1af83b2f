/* Carries bytes both ways between two ends, on the loop. The end of one way is passed on, and the
 * other goes on. It reads only what it can write, so it holds little. */
#pragma once

#include "actors/runtime/loop/loop.h"

/* A socket, twice; or two pipes. */
struct pump_end {
    int read_fd, write_fd;
};

struct pump;

/* Takes the descriptors. Once both ways have ended, or either has failed, it frees itself and
 * calls `done`. */
struct pump *pump_start(struct pump_end one, struct pump_end other, loop_fn *done, void *arg);

/* Breaks it off, as a failure does. */
void pump_stop(struct pump *pump);
