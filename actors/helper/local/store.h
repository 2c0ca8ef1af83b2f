/* The image cache on disk, shared by all of a user's helpers through locks on its folders.
 *
 *   layers/KEY/           a finished layer: fs/ and layer.json. Those built on it are folders in
 *                         it, so none can outlive what it rests on. Its users hold a shared lock.
 *   building/carrel-KEY/  a build, whose helper holds its lock. Unlocked, it is a leftover.
 *   downloads/carrel-KEY/ what a build has fetched, guarded by the same lock.
 *
 * A layer appears and disappears by one rename, so it is never seen in part. The user may keep
 * other things in all three folders: a layer is known by its record or its files' owner, and the
 * rest by its name. */
#pragma once

#include "proto/json.h"

#define STORE_FILES "fs"
#define STORE_RECORD "layer.json"

/* One of the three folders, or something in it. The caller frees it. */
char *store_path(const char *area, const char *key);

/* Writes the record of a layer whose files are complete. It takes `facts`, which describe it. */
bool store_write_record(const char *folder, json_t *facts, struct error *err);

enum store_check {
    STORE_CHECK_PRESENT, /* it has its record and its files' folder */
    STORE_CHECK_DUE,     /* and its outline; all of its files if that was not checked lately */
    STORE_CHECK_WHOLE,
};

/* Of a held layer. */
bool store_is_intact(const char *folder, enum store_check check);

/* Makes a check of all its files due. */
void store_doubt(const char *folder);

/* Takes a held layer out of the cache, with all that rests on it. Computers that use it go on, and
 * a sweep removes its files once they have ended. */
bool store_discard(const char *folder, int hold_fd, struct error *err);

/* Locks a finished layer against pruning and notes its use. -1 if there is none. */
int store_hold(const char *folder);

/* Has a held layer count as in use for as long as that path exists. */
void store_pin(const char *folder, const char *path);

/* Makes a build's folder if need be, and locks it. Without `waiting_for`, which names the build to
 * people, it fails at once if another has the lock. */
int store_claim(const char *key, const char *waiting_for, struct error *err);

/* Removes that folder and closes its lock. */
void store_release(const char *key, int *claim_fd);

/* Clears the leftovers of killed builds, but for their downloads. */
void store_sweep(void);

/* These two are the provider's operations. */
bool store_list(json_t *rows, struct error *err);
bool store_prune(json_t *rows, struct error *err);
