/* The files that a sandbox sees. */
#pragma once

#include "proto/error.h"
#include "proto/words.h"

#define ROOTFS_MAX_LAYERS 24
#define ROOTFS_MAX_MOUNTS 12

/* In the folder `upper`: what a build changes, and the overlay's own work. Root inside owns both.
 */
#define ROOTFS_CHANGES "layer/fs"
#define ROOTFS_WORK "work"

/* Where a root is put together. */
#define ROOTFS_ASSEMBLED "/tmp/root"
#define ROOTFS_DEVICES "null", "zero", "full", "random", "urandom", "tty"

struct rootfs_mount {
    const char *target;  /* NULL ends the list */
    const char *source;  /* on the host; NULL for a new tmpfs */
    const char *options; /* of the tmpfs */
    bool writable;       /* of the source */
};

struct rootfs {
    const struct words *layers; /* folders, bottom first */
    size_t layer_count;         /* how many of them to use; with none, the host's own root */
    const char *upper;          /* NULL makes the root read-only */
    const char *scratch; /* in its place: the options of a tmpfs. Set-id programs then work */
    bool keeps_proc;     /* the host's, for one that has no processes of its own */
    struct rootfs_mount mounts[ROOTFS_MAX_MOUNTS];
};

/* The host's folders, as mounts that are attached nowhere yet. */
struct rootfs_trees {
    int layers[ROOTFS_MAX_LAYERS], mounts[ROOTFS_MAX_MOUNTS], upper;
};

/* Outside: takes the trees if we may. Root must, as it loses its power over paths inside. */
void rootfs_take_early(const struct rootfs *rootfs, struct rootfs_trees *trees);
void rootfs_release(struct rootfs_trees *trees);

/* Inside, while still the host's user, who alone can reach the cache: takes the rest. */
bool rootfs_take(const struct rootfs *rootfs, struct rootfs_trees *trees, struct error *err);

/* Inside, as root: mounts it all, and leaves the host's files behind. */
bool rootfs_enter(const struct rootfs *rootfs, const struct rootfs_trees *trees, struct error *err);

/* Only mounts it, at ROOTFS_ASSEMBLED. */
bool rootfs_assemble(const struct rootfs *rootfs, const struct rootfs_trees *trees,
                     struct error *err);
