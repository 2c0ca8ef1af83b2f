/* The files of a snapshot that keeps no processes: the home as a save takes it, and the seed. */
#pragma once

#include "proto/json.h"

/* The argument `path` is the snapshot's folder. */
bool keep_run(const json_t *order, json_t *result, struct error *err);
