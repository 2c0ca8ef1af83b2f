/* Paths as the computer protocol spells them: relative to the user's home. */
#pragma once

#include "proto/error.h"
#include "proto/json.h"

/* Refuses a path that is absolute, or has a backslash or an empty, "." or ".." segment. */
bool home_check_path(const char *path, struct error *err);

/* The same for each item of a list, which may be NULL. */
bool home_check_paths(const json_t *paths, struct error *err);

/* Whether it is one of the files that carrel itself keeps in the home. */
bool home_is_carrels(const char *home_path);
