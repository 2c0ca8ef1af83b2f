/* A computer's states, and what each event does in each: replacing its actor, and closing it. */
#pragma once

#include "supervisor/fleet/computer.h"

enum life_event {
    EVENT_STARTED,
    EVENT_CLOSE,
    EVENT_CONFIRMED,
    EVENT_UNCONFIRMED,
    EVENT_ACTOR_ENDED,
    EVENT_CLEARED,
    EVENT_COUNT
};

void lifecycle_advance(struct computer *computer, enum life_event event);

/* Closes a computer that nobody asked to close, and remembers why. */
void lifecycle_lose(struct computer *computer, const char *cause);

/* Takes the outcome of a close. */
void lifecycle_conclude_close(struct computer *computer, json_t *outcome);

/* Sends the actor what only the supervisor knows: whether it is held, and how its helper ended. */
void lifecycle_tell_notice(struct computer *computer);
