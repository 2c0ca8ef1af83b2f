/* What must not go from a running app's home into a seed: its caches, its locks, and the notes by
 * which it would take its next start for one after a crash. */
#pragma once

#include "actors/runtime/walk.h"

/* "cache" or "lock" for an entry of the home that is left out; else NULL. */
const char *snapshot_rules_reason(const struct walk_entry *entry);

/* Takes any such note out of the entry's copy under `to_root`. */
bool snapshot_rules_mend(const struct walk_entry *entry, const char *to_root, struct error *err);
