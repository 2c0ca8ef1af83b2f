/* General rules for what differs from one run to the next, whatever the app. `name` is that of a
 * value's key, attribute or column. */
#pragma once

#include "proto/json.h"

/* A moment, a UUID, a digest or the like, which no check should expect. */
bool noise_is_generated(const char *name, const json_t *value);

/* Those of them that two runs in quick succession may well agree on. */
bool noise_is_of_time(const char *name, const json_t *value);

/* When a thing was last changed or used, or how many revisions it has had. */
bool noise_is_bookkeeping(const char *name, const json_t *value);

/* Where the cursor or the window was, and the like. Only an app's state files have such. */
bool noise_is_view_state(const char *outer_name, const char *name, const json_t *value);

/* What editors add to XML as they save it. `before` is the attribute's old value, or NULL. */
bool noise_is_editors_element(const json_t *node);
bool noise_is_editors_attribute(const json_t *element, const char *name, const json_t *before,
                                bool on_root);

/* If a line holds a moment or a UUID, the longest piece of the rest; else NULL. The caller frees
 * it. */
char *noise_steady_piece(const char *line);
