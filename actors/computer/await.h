/* An actor serves one call at a time, so its work is straight-line code that turns the event loop
 * while it waits. A cancel, a close or the loss of the computer interrupts every such wait.
 * None of the waits may be used inside a callback. */
#pragma once

#include "proto/error.h"

#define AWAIT_FOREVER (-1)

/* The first reason stands until it is cleared. */
void await_interrupt(const struct error *why);
void await_clear(void);

/* True, with the reason, while the work at hand is interrupted. */
bool await_interrupted(struct error *err);

/* Waits for the flag. False on an interruption, or with ERROR_TIMEOUT. */
bool await_flag(const bool *flag, int64_t timeout_ms, struct error *err);

/* The same, deaf to interruptions. */
bool await_flag_anyway(const bool *flag, int64_t timeout_ms);

/* False on an interruption. */
bool await_pause(int64_t ms, struct error *err);
