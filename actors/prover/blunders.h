/* The ways in which an agent could get a solution wrong. */
#pragma once

#include "proto/json.h"

/* A new array of {kind, what, steps}. Of each kind there are a few, spread over the solution. */
json_t *blunders_list(const json_t *solution);
