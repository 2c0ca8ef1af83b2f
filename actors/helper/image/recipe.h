/* The layers that a plan needs above its bare release, bottom first:
 *
 *   the desktop | Python, if an app has requirements | all the apps' packages | each app's | REA |
 *   the locale, if one is asked for
 *
 * Each is built on those before it. A recipe knows nothing of how a builder runs or keeps them. */
#pragma once

#include "actors/helper/image/layer.h"
#include "actors/helper/plan.h"

#define RECIPE_MAX_LAYERS (LIMIT_BUNDLE_APPS + 7)

struct recipe {
    struct layer layers[RECIPE_MAX_LAYERS];
    size_t count;
    size_t tool_layers; /* those on which downloads run */
};

/* Free the recipe after a failure too. */
bool recipe_make(struct recipe *recipe, const struct plan *plan, struct error *err);
void recipe_free(struct recipe *recipe);

/* Adds an empty layer on top, and takes the title. */
struct layer *recipe_add_layer(struct recipe *recipe, char *title);
