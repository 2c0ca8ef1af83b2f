/* Keys and buttons that stay down between calls. Nobody but whoever pressed them should ever find
 * them so, and they must not outlast that caller's attention. */
#pragma once

#include "actors/computer/reply.h"

#define LIMIT_HOLD_SILENCE_MS 60000

/* Call it before each action. It waits. */
bool hold_prepare(const struct variant *action, const json_t *arguments, struct reply *reply);

/* Lets go of all that is held, or that a call which did not end cleanly may have left down. It
 * waits. */
void hold_release(void);

/* Has that done before the next call. */
void hold_abandon(void);

/* Silence is the time between calls. */
void hold_count_silence(bool silent);
