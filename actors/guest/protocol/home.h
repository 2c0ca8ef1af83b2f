/* Paths as the computer protocol spells them: relative to the user's home. */
#pragma once

#include "proto/json.h"

/* Refuses a path that is absolute, or has a backslash or an empty, "." or ".." segment. */
bool home_check_path(const char *path, struct error *err);

/* The same for each item of a list, which may be NULL. */
bool home_check_paths(const json_t *paths, struct error *err);

/* Adds the `paths` of a declaration, with "" for the whole home. */
void home_read_paths(const json_t *paths, struct words *out);

/* The folder from which a path of the data plane is taken. The protocol has recordings in the home,
 * but in a computer they are kept out of the user's way. */
const char *home_root_of(const char *path);
