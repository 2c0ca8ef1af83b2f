/* Turns a recipe into images on the engine: one for each layer, and the guest on top. */
#pragma once

#include "actors/helper/docker/container.h"
#include "actors/helper/plan.h"

/* Builds whichever are missing, and adds the names of the base and of all, bottom first, to
 * `images`. The caller holds the repository. Builds run in `container`, which is left stopped if it
 * can be.
 */
bool assembly_get(const struct plan *plan, struct container *container, struct words *images,
                  struct error *err);
