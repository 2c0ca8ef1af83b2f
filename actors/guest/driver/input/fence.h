/* Waiting until the window manager has handled the input so far. It takes a click before the app
 * does and only then moves the focus, so keys sent at once would overtake the click. */
#pragma once

#include "actors/runtime/loop/loop.h"

#define LIMIT_FENCE_MS 2000

/* Calls fn once, later, at the limit if need be. There is one fence at a time. */
void fence_start(loop_fn *fn, void *arg);
void fence_stop(void);
