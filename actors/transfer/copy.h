/* Copies between the host and a computer. */
#pragma once

#include "proto/json.h"

bool copy_run(const json_t *order, json_t *result, struct error *err);

/* Has the computer open files by that operation, and makes them at `to`. Gives its answer, with
 * files, bytes, left_out and left_out_count, as a new object; or NULL. `listing`, which may be
 * NULL, gets what was made. */
json_t *copy_fetch(const char *operation, const json_t *params, const char *to, struct buf *listing,
                   struct error *err);
