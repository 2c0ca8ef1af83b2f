/* The layers of one app, bottom first:
 *
 *   its AppImage or tarball | each download | its requirements | its files | each system script |
 * what is left
 *
 * Each is keyed by its own inputs alone, so that a change builds only that one and those above. */
#pragma once

#include "actors/helper/image/recipe.h"

/* Adds them, and keeps the recipe within `most` layers by putting the last parts in one. */
bool app_add_layers(struct recipe *recipe, size_t most, const struct app *app, struct error *err);
