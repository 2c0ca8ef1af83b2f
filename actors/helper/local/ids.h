/* The host's user and group ids behind those of images and computers.
 *
 * Ids 0 to 65535 inside are subordinate ids outside, so neither a build nor a computer ever is
 * the user or root. In return, an ordinary user cannot touch an image's files but from a user
 * namespace; the file operations here enter one. Every failure to get ids or a namespace is
 * ERROR_UNAVAILABLE, and says how to mend the host. */
#pragma once

#include <sys/types.h>

#include "proto/error.h"

#define IDS_USER 1000

struct ids {
    uid_t uid;
    gid_t gid;
};

/* The host's ids for one inside, and for root inside. */
bool ids_outside(unsigned inside, struct ids *outside, struct error *err);
bool ids_first(struct ids *first, struct error *err);

/* Runs fn in a child that has new user and other namespaces (`flags`), with the ids mapped and
 * every capability there, but still our own ids. Gives its pid once it has replaced itself or
 * exited; or -1, with the child gone, if fn has returned false. `keep_own` maps our ids too. */
typedef bool ids_child_fn(void *arg, int *report_fd, struct error *err);
pid_t ids_spawn(int flags, bool keep_own, ids_child_fn *fn, void *arg, struct error *err);

/* The same with no new namespace, for a child that joins some. */
pid_t ids_spawn_plain(ids_child_fn *fn, void *arg, struct error *err);

/* Makes the folders, where missing, as root's inside. The list ends with NULL. */
bool ids_make_folders(const char *const *paths, struct error *err);
bool ids_remove_tree(const char *path, struct error *err);

/* The room that a tree takes on its disk. */
bool ids_measure(const char *path, uint64_t *bytes, struct error *err);
