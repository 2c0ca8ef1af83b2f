/* A folder of kept computers, which several processes share: an owner's snapshots, or the cache's
 * warm images. Each is a folder that counts only while it has its record. Whoever makes or uses one
 * holds a shared lock on it, and the last to let go of one with no record removes it. These calls
 * block. */
#pragma once

#include "proto/json.h"

#define SHELF_RECORD "kept.json"

/* In one that keeps only files. The first is init's own; see listing.h for the others. */
#define KEPT_SEED "seed"
#define KEPT_LISTING "listing"
#define KEPT_CONTENT "content"

/* A zeroed one holds nothing. */
struct kept {
    char *folder;
    const char *name;
    int hold_fd;
    json_t *record; /* its maker's facts, and bytes and made_s; NULL until it is whole */
};

#define AUTO_KEPT __attribute__((cleanup(shelf_release)))

/* Makes an empty one, whose name is `prefix` and random digits. */
bool shelf_begin(const char *shelf, const char *prefix, struct kept *kept, struct error *err);

enum shelf_fullness {
    SHELF_REFUSES,
    SHELF_EVICTS, /* those that were used longest ago */
};

/* Makes it count, unless the shelf would then hold more than CARREL_SNAPSHOT_MIB. */
bool shelf_commit(struct kept *kept, json_t *facts, enum shelf_fullness when_full,
                  struct error *err);

/* False if there is none of that name. */
bool shelf_hold(const char *shelf, const char *name, struct kept *kept);

void shelf_hold_again(const struct kept *held, struct kept *kept);

/* Whether no file of it has been touched since its commit. */
bool shelf_is_intact(const struct kept *kept);

void shelf_release(struct kept *kept);

/* Those who hold it may go on. False if there is none of that name. */
bool shelf_drop(const char *shelf, const char *name);

/* A new array of the records, oldest first. Each has its name, and used_s. */
json_t *shelf_list(const char *shelf);

/* The same as users see an owner's snapshots. */
json_t *shelf_list_snapshots(const char *shelf);

/* Removes what killed makers and holders have left. */
void shelf_tidy(const char *shelf);

/* Drops all, and waits until nobody holds any. */
void shelf_empty(const char *shelf);
