/* Turns a path into a pointer that finds the same thing when its neighbours come, go or move. */
#pragma once

#include "actors/judge/author/edit.h"

/* One side of a change. */
struct site {
    json_t *root;
    const char *path;
};

/* Each selector fits `own`'s member alone, and on the other side only the member that it once was.
 * `other.path` ends where the sides part; `is_new` says that its last segment has no such member.
 * Where no selector will do it keeps the index, and sets `by_position`. The caller frees it. */
char *locate(const struct edit *edit, struct site own, struct site other, bool is_new,
             bool *by_position);
