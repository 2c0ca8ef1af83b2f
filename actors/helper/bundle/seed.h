/* An app's seed, made ready for its computer's init. */
#pragma once

#include "actors/helper/bundle/bundle.h"

/* Checks the seed in that folder, and copies it to the app's `seed_fd`. `record` is the bundle's
 * record of seeds, or NULL. */
bool seed_pack(struct app *app, int folder_fd, const json_t *record, struct error *err);
