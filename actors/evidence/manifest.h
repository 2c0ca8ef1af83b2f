/* An archive's manifest and action log, made from a spool's journals. */
#pragma once

#include "proto/json.h"

/* A new manifest, or NULL. A segment whose file no longer fits its hash moves to `refused`. */
json_t *manifest_read(const char *spool, struct error *err);

/* Appends the log, with one line for each action, and gives their number. */
size_t manifest_read_actions(const char *spool, struct buf *out);

/* The whole lines of the trajectory, as a new array. */
json_t *manifest_read_trajectory(const char *spool);
