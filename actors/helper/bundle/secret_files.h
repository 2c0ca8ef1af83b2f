/* The files that a bundle lacks, since they hold a sign-in. A start's `settings` names a secret for
 * each. */
#pragma once

#include "actors/helper/bundle/bundle.h"

/* Reads those secrets, notes them in the run folder, and makes the bundle's `secrets`. */
bool secret_files_load(struct bundle *bundle, json_t *settings, const char *run_folder,
                       struct error *err);
