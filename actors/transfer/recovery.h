/* Apps note in their settings that they are running, and offer recovery if they find that note at
 * their start. A seed is saved from running apps, so it must lose those notes. */
#pragma once

#include "actors/runtime/files/listing.h"

/* Rewrites such files of the seed in that folder. Their modes and times stay. */
bool recovery_erase_notes(const char *seed, const struct buf *listing, struct error *err);
