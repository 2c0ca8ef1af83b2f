/* Lets the desktop deal with one call's presses before the next call's input is sent.
 *
 * The server decides where an event goes when it is sent, by the grabs, the windows and the focus
 * of that moment, and an app changes those only when it gets to the press before. The wait begins
 * by itself after a call, so the next call has nothing to wait for unless it comes at once. */
#pragma once

#include "actors/guest/x11/x11.h"

/* Then the input goes on, as a person's would. */
#define LIMIT_CATCH_UP_MS 3000

/* Presses have been sent. `clicked`: a button's were among them. */
void catch_up_soon(bool clicked);

bool catch_up_pending(void);

/* Whether the last wait for that window's app ended at a limit. */
bool catch_up_gave_up_on(xcb_window_t window);

/* Calls fn once, later: when the desktop has caught up, or at either limit. It uses the fence. */
void catch_up_await(int64_t limit_ms, loop_fn *fn, void *arg);

/* Forgets fn. What was pending stays so. */
void catch_up_abandon(void);
