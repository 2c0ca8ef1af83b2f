/* Rules for the paths that bundles and archives name. They look at text alone. */
#pragma once

#include "proto/memory.h"

/* The path without "." and empty parts, which is "" for the folder itself; or NULL if it is
 * absolute or has a "..". The caller frees it. */
char *path_clean(const char *path);

/* The path, taken from "/" and with each ".." undone by its text. The caller frees it. */
char *path_absolute(const char *path);

/* Whether a clean path is `folder` or lies below it. */
bool path_within(const char *path, const char *folder);

/* Whether a link at that clean path, none of whose folders is a link, stays inside the tree. */
bool path_link_stays_inside(const char *path, const char *target);
