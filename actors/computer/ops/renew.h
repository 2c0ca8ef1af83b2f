/* The reset to the start, for which the helper replaces the whole sandbox. */
#pragma once

#include "actors/computer/reply.h"

/* It waits. If it is interrupted, the journal says what is left to do. */
bool renew_computer(struct reply *reply);

/* Does what is left. If that fails, the computer is lost. */
void renew_finish(void);
