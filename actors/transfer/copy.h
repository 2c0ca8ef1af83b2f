/* Copies between the host and a computer. */
#pragma once

#include "proto/json.h"

bool copy_run(const json_t *order, json_t *result, struct error *err);

/* Makes at `to` what the computer has opened for reading, and adds files, bytes, left_out and
 * left_out_count to the result. `listing` gets what was made. */
bool copy_fetch(const char *to, struct buf *listing, json_t *result, struct error *err);
