/* The tool save_build_computer: the bundle that the computer was started from, with the home as it
 * is now for its seed. */
#pragma once

#include "proto/json.h"

/* Adds the tool's members to `result`. */
bool save_run(const json_t *order, json_t *result, struct error *err);
