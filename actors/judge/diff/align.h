/* Finds the longest run of members that two lists have in common, in order. */
#pragma once

#include "proto/json.h"

#define ALIGN_NONE SIZE_MAX

/* For each member of `before`, the index of its equal in `after`, or ALIGN_NONE. Where the lists
 * differ in thousands of places, only their common start and end are matched. The caller frees it.
 */
size_t *align_lists(const json_t *before, const json_t *after);
