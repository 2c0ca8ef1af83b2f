/* The two actions that go to an app's own server, and end by waiting for it. Each gives its result
 * as a new object, or NULL with the reply's error set. */
#pragma once

#include "actors/computer/reply.h"

json_t *apps_reset(json_t *arguments, struct reply *reply);
json_t *apps_launch(json_t *arguments, struct reply *reply);

/* The card's list of apps, as a new reference; or NULL. `what` names the action in an error. */
json_t *apps_list(const char *what, struct reply *reply);

/* A route of the server of one of those. The caller frees it. */
char *apps_path(const json_t *app, const char *rest);

bool apps_await_ready(const char *what, struct reply *reply);

/* Waits until no app's server is at work on a reset. False if one still may be. */
bool apps_await_rest(void);

/* Settles, or adds a frame, as the arguments ask, and gives the result. Its action has had its
 * effect by now, so a failure here is only noted in that. */
json_t *apps_add_picture(json_t *result, const json_t *arguments, struct reply *reply);

/* The app's MCP endpoint. The caller frees it. */
char *apps_mcp_path(const json_t *app);
