/* The part of the home that is fit to be a bundle's seed. */
#pragma once

#include "actors/runtime/files/tree_reader.h"

/* Opens the reader on the files under `paths`, or with none on the whole home.
 *
 * Returns {paths, left_out: [{path, reason}], left_out_count}, where `paths` are those that a reset
 * must restore; or NULL. */
json_t *snapshot_list(const json_t *paths, struct tree_reader *reader, struct error *err);
