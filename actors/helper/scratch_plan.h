/* A plan that is loaded only to be looked at, or built. */
#pragma once

#include "actors/helper/commands.h"
#include "actors/helper/plan.h"

typedef bool plan_fn(const struct plan *plan, const struct invocation *invocation,
                     struct error *err);

/* Loads it in a folder of its own, lends it to fn, and clears it away. */
bool with_plan(json_t *given, plan_fn *fn, const struct invocation *invocation, struct error *err);

/* A start's arguments for the bundle at that path, as a new object. */
json_t *plan_of_bundle(const char *path);

/* The same for a bundle that is only read, which no setting may then leave to agentenv. */
json_t *plan_to_read(const char *path);
