/* An operator's looks: the screen, the log, readiness and programs' output. They change nothing, so
 * they go past the queue, and several may be open at once. */
#pragma once

#include "proto/error.h"
#include "proto/json.h"

/* Answers the call, now or later. */
void aside_serve(uint64_t call_id, const char *tool, json_t *arguments);

/* Fails all that are open. */
void aside_abort(const struct error *why);
