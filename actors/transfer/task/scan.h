/* Looks for secrets in all that an export holds: names, bytes, and what is packed in gzip or zip.
 */
#pragma once

#include "actors/runtime/secrets/needles.h"

/* Fails, naming the file and the handle, at the first that it finds or if it cannot see all. */
bool scan_folder(const char *folder, const struct needles *needles, struct error *err);
