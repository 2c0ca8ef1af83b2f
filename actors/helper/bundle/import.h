/* A bundle that someone else wrote: a folder or a tar archive. It is only read, and nothing in it
 * can lead to a file outside it. */
#pragma once

#include "actors/helper/bundle/bundle.h"

bool import_bundle(struct bundle *bundle, const char *path, const char *run_folder,
                   struct error *err);
