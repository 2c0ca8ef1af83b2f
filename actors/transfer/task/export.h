/* An export under way. export.c makes the bundle, and shipping.c each of its tasks. */
#pragma once

#include "actors/transfer/task/capture.h"

struct export
{
    struct capture capture;
    struct new_bundle bundle;
    struct words withheld;
    json_t *limitations;
    json_t *touched; /* the paths that a reset must restore */
};

/* Tests an item of the tool's `tasks` against the checkpoints, and writes it. Gives its row of the
 * result as a new object, or NULL. */
json_t *shipping_add_task(struct export *export, const json_t *given, struct error *err);
