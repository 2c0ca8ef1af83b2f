/* How another outcome stands to the solution's, in one file. */
#pragma once

#include "actors/judge/author/edit.h"

enum relation {
    RELATION_SAME,
    RELATION_VARIANT, /* only the checked lines, rows or paragraphs stand elsewhere */
    RELATION_DIFFERENT,
};

/* Appends the first few differences to `found` as {file, what}, unless that is NULL. */
enum relation relate(const struct edit *edit, struct document *other, json_t *found);

/* A check that passes on the end and does not on `other`; or NULL. The caller owns it. */
json_t *find_mend(const struct edit *edit, struct document *other);
