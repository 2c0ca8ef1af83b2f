/* Runs an order in a child that can only read files, with caps on its time and memory. If the child
 * dies over a file, the order is run again with that file shunned. */
#pragma once

#include "proto/json.h"

typedef json_t *confined_fn(const json_t *order, struct error *err);

/* Writes what `serve` gives to stdout as a line. On failure nothing has been written. */
bool confine_run(confined_fn *serve, const json_t *order, struct error *err);

/* Says which file the work is about from now on, and gives it a fresh allowance of time. False if
 * that file is shunned. Outside confine_run() it does nothing. */
bool confine_turn_to(const char *path, struct error *err);
