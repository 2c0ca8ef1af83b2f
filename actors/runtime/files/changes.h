/* What differs between two copies of a home. It blocks. */
#pragma once

#include "proto/error.h"
#include "proto/words.h"

/* Adds, sorted, each file or link that only one has, or whose content differs. */
bool changes_list(const char *before, const char *after, struct words *paths, struct error *err);

/* Whether both paths are files with the same bytes, or links with the same target. */
bool changes_are_none(const char *one, const char *other);

/* A path, or for a database's log the database's. The caller frees it. */
char *changes_subject(const char *path);
