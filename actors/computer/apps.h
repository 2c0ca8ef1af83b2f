/* The two actions that go to an app's own server, and end by waiting for it. Each gives its result
 * as a new object, or NULL with the reply's error set. */
#pragma once

#include "actors/computer/reply.h"

json_t *apps_reset(json_t *arguments, struct reply *reply);
json_t *apps_launch(json_t *arguments, struct reply *reply);

/* Waits until no app's server is at work on a reset. False if one still may be. */
bool apps_await_rest(void);
