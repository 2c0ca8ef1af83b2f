/* What a save leaves out of the home: only what is known to be an app's own lock or cache. */
#pragma once

#include "actors/runtime/files/walk.h"

/* "cache" or "lock"; NULL for what is kept. */
const char *snapshot_rules_reason(const struct walk_entry *entry);
