/* The reset to the start or to a snapshot, for which the helper replaces the whole sandbox. */
#pragma once

#include "actors/computer/reply.h"

/* Adds to the action's result. It waits. If it is interrupted, the journal says what is left. */
bool renew_computer(const char *to, json_t *result, struct reply *reply);

/* Does what is left. If that fails, the computer is lost. */
void renew_finish(void);
