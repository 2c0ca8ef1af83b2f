/* The tools that apps have of their own. These wait. */
#pragma once

#include "actors/computer/reply.h"

/* Adds them to the reply's result. `app` may be NULL. */
bool app_tools_list(const char *app, struct reply *reply);

/* The action `tool`. Gives its result as a new object, or NULL. */
json_t *app_tools_call(const json_t *sent, struct reply *reply);
