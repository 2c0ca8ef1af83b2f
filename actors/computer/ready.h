/* Waiting until the desktop and its apps say that they are ready. */
#pragma once

#include "proto/error.h"

#define LIMIT_STATUS_MS 30000 /* for one answer about readiness */

/* How long a start, a reset or a launch may wait on this computer. */
int64_t ready_limit_ms(void);

/* False with the checks that failed, at the deadline or as soon as one can never pass. */
bool ready_await(int64_t deadline_ms, struct error *err);
