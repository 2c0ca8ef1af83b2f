#pragma once

#include "actors/computer/reply.h"

/* Does a step of carrel's own, which is not logged, and gives its result as a new object or NULL.
 */
json_t *act_unlogged(json_t *step, struct reply *reply);
