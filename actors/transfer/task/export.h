/* An export under way. export.c makes the bundle, shipping.c each of its tasks, and withholding.c
 * keeps secrets out of it. */
#pragma once

#include "actors/transfer/task/capture.h"

struct export
{
    struct capture capture;
    struct new_bundle bundle;
    struct words withheld;
    struct words consented;   /* the files of a sign-in, which are seeded all the same */
    struct words new_secrets; /* the handles that it has added to the store */
    json_t *limitations;
    json_t *touched; /* the paths that a reset must restore */
};

/* Tests an item of the tool's `tasks` against the checkpoints, and writes it. Gives its row of the
 * result as a new object, or NULL. */
json_t *shipping_add_task(struct export *export, const json_t *given, struct error *err);

/* In this order: chooses the files to leave out; puts them in the store, once the seed and the
 * tasks are written; and searches the finished bundle. The first two add to the tool's result. */
bool withholding_choose(struct export *export, const json_t *arguments, json_t *result,
                        struct error *err);
bool withholding_store(struct export *export, json_t *result, struct error *err);
bool withholding_check(const struct export *export, struct error *err);

/* After a failure. */
void withholding_undo(const struct export *export);
