/* The computer's recording, and the evidence that is made of it. */
#pragma once

#include "proto/json.h"

/* Starts recording, unless that is under way. It waits, as await.h describes. */
bool recorder_start(struct error *err);

bool recorder_is_on(void);

/* Ends the recording, if there is one, with what can be fetched of it. It waits, and fails only if
 * it is interrupted. */
bool recorder_conclude(struct error *err);

/* A new actor goes on fetching what the old one recorded, if anything. It does not wait. */
void recorder_resume(void);

/* At a close, while the computer may still be there: ends the recording, writes the archive, and
 * adds "evidence" to the close's result. It does nothing where nothing was recorded, may be called
 * again, and waits. */
void recorder_finish(json_t *result);
