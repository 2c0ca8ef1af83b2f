/* Some of Ubuntu's packages only install a snap, which cannot run in a computer. */
#pragma once

#include "actors/helper/image/layer.h"

/* Refuses the stubs that are known without asking the base's archive, and so before any build. */
bool snaps_refuse_known(const struct words *names, const struct base *base, struct error *err);

/* Adds a step that finds any other, once the package lists are there. */
void snaps_add_check(struct layer *layer, const struct words *operands);
