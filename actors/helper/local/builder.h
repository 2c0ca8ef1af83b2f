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

/* The same for CRIU and its libraries, which are one layer. False with no error if it is missing
 * and may not be fetched. */
bool builder_get_criu(bool may_fetch, struct stack *stack, struct error *err);
void builder_let_go(struct stack *stack);

/* Keeps the layers from being pruned for as long as that path exists. */
void builder_pin(const struct stack *stack, const char *path);

/* Has the next start check all of these layers' files. */
void builder_doubt(const struct stack *stack);

/* Whether this host has what the first build of that base needs. */
bool builder_can_bootstrap(const struct base *base, struct error *err);
