/* Turns a recipe into images on the engine: one for each layer, and the guest on top. */
#pragma once

#include "actors/helper/docker/container.h"
#include "actors/helper/plan.h"

/* Builds whichever are missing, and gives the name of the top one, which the caller frees; or NULL.
 * The caller holds the repository. Builds run in `container`, which is left stopped if it can be.
 */
char *assembly_get(const struct plan *plan, struct container *container, struct error *err);
