/* The files that a grade reads. The host names them as {"files": [PATH], "documents": BOOL}, where
 * the second adds the seed's documents. What is expected of them never comes here. */
#pragma once

#include "actors/runtime/files/tree_reader.h"

/* Adds the method `stillness`, which waits until the focused app is idle, and then says how long
 * ago the last of those files changed. */
void graded_open(void);

bool graded_list_paths(const json_t *wanted, struct words *paths, struct error *err);

/* Lists those that can be read as they are. The result, a new object, has the reason for each of
 * the others in "unreadable". */
json_t *graded_list(const json_t *wanted, struct tree_reader *reader, struct error *err);
