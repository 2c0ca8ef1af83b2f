/* Turns a recipe into overlay layers in the cache. */
#pragma once

#include "actors/helper/image/recipe.h"

/* The layers of one image, held against pruning until it is released. */
struct stack {
    struct words files; /* each layer's files, bottom first */
    int holds[RECIPE_MAX_LAYERS + 1];
};

/* Builds whichever layers are missing or damaged. Release the stack after a failure too. */
bool builder_get(const struct plan *plan, struct stack *stack, struct error *err);
void builder_release(struct stack *stack);

/* Has the next start check all of these layers' files. */
void builder_doubt(const struct stack *stack);

/* Whether this host has what the first build of that base needs. */
bool builder_can_bootstrap(const struct base *base, struct error *err);
