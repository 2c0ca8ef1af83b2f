/* A walk over a folder that came with a bundle, and so is not trusted. */
#pragma once

#include <sys/stat.h>

#include "proto/json.h"

struct tree_entry {
    const char *path; /* from the top of the walk */
    struct stat status;
    int fd;           /* open for reading, for a regular file; else -1 */
    const char *link; /* a link's target; else NULL */
};

typedef bool tree_visit_fn(void *arg, const struct tree_entry *entry, struct error *err);

/* Visits all below the folder in sorted order, a folder before its content, but for the paths in
 * `skipped` (which may be NULL). It follows no link, and fails on one that leads outside, on a
 * special file, and over LIMIT_BUNDLE_ENTRIES or LIMIT_BUNDLE_DEPTH. */
bool tree_walk(int dir_fd, const char *const *skipped, tree_visit_fn *visit, void *arg,
               struct error *err);

/* Whether it is a file that macOS adds beside the true ones: by its name and by its content. */
bool tree_is_litter(const struct tree_entry *entry);

/* Copies such a folder's content, of up to LIMIT_BUNDLE_BYTES and without litter, into another. Of
 * the modes, only "executable" is kept. */
bool tree_copy(int from_fd, int to_fd, const char *const *skipped, struct error *err);

/* Copies the rest of an open file to a new one. */
bool tree_copy_file(int from_fd, int dir_fd, const char *path, mode_t mode, struct error *err);

/* Opens a path that must not lead outside the folder, by ".." or by a link; or gives -1. */
int tree_open(int dir_fd, const char *path, int flags, struct error *err);

/* Appends a regular file at such a path, and refuses one of over `limit` bytes. */
bool tree_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err);

/* The same for JSON as people write it. The caller owns the result; NULL on failure. */
json_t *tree_read_document(int dir_fd, const char *path, size_t limit, struct error *err);

/* What a walk or an unpacking has met so far. */
struct tree_tally {
    uint64_t bytes;
    size_t entries;
};

/* Counts one entry, and fails if it breaks a limit, or is a link that leads outside. */
bool tree_admit(struct tree_tally *tally, const char *path, const char *link, struct error *err);

/* Counts some of an entry's content, and fails over LIMIT_BUNDLE_BYTES. */
bool tree_admit_bytes(struct tree_tally *tally, const char *path, uint64_t bytes,
                      struct error *err);
