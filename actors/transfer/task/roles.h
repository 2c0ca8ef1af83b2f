/* Which of the files that changed in a capture are the task's business. */
#pragma once

#include "actors/transfer/task/capture.h"

/* The files that differ between two checkpoints, as a new array of {file, role}; or NULL. Documents
 * come first, then the app's state, and then what the desktop shares or is unrelated. */
json_t *roles_list_changes(const struct capture *capture, const json_t *before, const json_t *after,
                           struct error *err);

bool roles_is_the_apps(const json_t *change);

/* Whether the file is the desktop's, such as the list of recent files. */
bool roles_is_shared(const char *path);
