/* Walking a live tree of files, such as a home, following no link in it. Unlike tree.h,
 * this takes the tree as it comes, and leaves the judging to the visitor. These calls block. */
#pragma once

#include <sys/stat.h>

#include "proto/error.h"
#include "proto/path.h"

#define LIMIT_WALK_LEVELS 128

enum walk_step {
    WALK_ON,   /* go on, into it if it is a folder */
    WALK_SKIP, /* go on, but not into it */
    WALK_FAIL, /* stop; err is set */
};

struct walk_entry {
    const char *path; /* relative to the root */
    const char *full; /* with the root in front */
    struct stat status;
};

typedef enum walk_step walk_visit_fn(void *arg, const struct walk_entry *entry, struct error *err);

/* Visits `path` and what is under it: parents first, and by name. "" stands for all that is in the
 * root. What is missing, or goes meanwhile, is passed over. */
bool walk_tree(const char *root, const char *path, walk_visit_fn *visit, void *arg,
               struct error *err);

/* Makes the folders that lead to root/path. */
bool walk_make_parents(const char *root, const char *path, struct error *err);
