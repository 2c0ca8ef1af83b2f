/* JSON pointers with selectors. A path is a pointer that has only keys and indexes. */
#pragma once

#include "proto/json.h"

enum reach {
    REACH_VALUE,
    REACH_NO_VALUE,
    REACH_FAULT, /* a selector is malformed, fits several, or fits none before the last segment */
};

/* Lends the value, and appends its path to `path`. Both that and `err` may be NULL. */
enum reach pointer_resolve(json_t *root, const char *pointer, json_t **value, struct buf *path,
                           struct error *err);

/* Lends the value, or gives NULL. */
json_t *pointer_get(json_t *root, const char *pointer);

/* Takes the first segment off a pointer that is not empty. The caller frees it. */
char *pointer_take(const char **pointer);

/* These append a segment, and give the size that undoes it. */
size_t pointer_add_key(struct buf *pointer, const char *key);
size_t pointer_add_index(struct buf *pointer, size_t index);

/* Whether a path is `outer`, or lies below it. */
bool pointer_within(const char *path, const char *outer);

/* All but its last segment. The caller frees it. */
char *pointer_parent(const char *path);

bool selector_is_valid(const char *selector);
bool selector_fits(const char *selector, const json_t *member);
size_t selector_count(const char *selector, const json_t *array); /* NULL fits all */

/* The text that a condition on a descendant compares. The caller frees it. */
char *selector_text(const json_t *element);
