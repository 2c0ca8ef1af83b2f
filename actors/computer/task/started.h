/* The task that a computer was started with. */
#pragma once

#include "actors/computer/reply.h"

#define SETUP_OWED_TEXT "The last reset did not finish the task's setup. Reset the computer again."

/* In normal form, as a new object; or NULL if it has none. */
json_t *started_task(void);

bool started_has_setup(void);

/* Plays its setup, if it has one, on a computer that has just come to its seed. It waits. */
bool started_set_up(struct error *err);
