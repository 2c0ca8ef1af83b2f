/* From the tree to the list that an agent reads: what can be seen and is worth telling, with the
 * topmost window first. */
#pragma once

#include "actors/guest/elements/tree.h"
#include "proto/limits.h"

#define LIMIT_ELEMENTS 500
#define LIMIT_ELEMENTS_BYTES (64 * KIB)

/* A new object {elements, truncated, unresponsive?, without_elements?}. An element matches the
 * query if each word of that is in its role, name or value, in any letter case. */
json_t *report_new(const struct tree *tree, const char *query);
