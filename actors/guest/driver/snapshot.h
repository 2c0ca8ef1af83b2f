/* A copy of the home that is fit to be a bundle's seed. */
#pragma once

#include "proto/error.h"
#include "proto/json.h"

/* Copies the files under `paths`, or with none the whole home, into the new folder `to`. The apps
 * are paused meanwhile, so that a database and its log are of one moment. It blocks.
 *
 * Returns {paths, left_out: [{path, reason}], left_out_count}, where `paths` are those that a reset
 * must restore; or NULL. */
json_t *snapshot_take(const json_t *paths, const char *to, struct error *err);
