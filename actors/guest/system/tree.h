/* Walking and copying trees of files, following no link in them. These calls block. */
#pragma once

#include <sys/stat.h>

#include "proto/error.h"
#include "proto/path.h"

#define LIMIT_TREE_LEVELS 128

enum tree_step {
    TREE_ON,   /* go on, into it if it is a folder */
    TREE_SKIP, /* go on, but not into it */
    TREE_FAIL, /* stop; err is set */
};

struct tree_entry {
    const char *path; /* relative to the root */
    const char *full; /* with the root in front */
    struct stat status;
};

typedef enum tree_step tree_visit_fn(void *arg, const struct tree_entry *entry, struct error *err);

/* Visits `path` and what is under it: parents first, and by name. "" stands for all that is in the
 * root. What is missing, or goes meanwhile, is passed over. */
bool tree_walk(const char *root, const char *path, tree_visit_fn *visit, void *arg,
               struct error *err);

/* Makes the same folder, link or regular file under `to_root`, with its mode and a file's time, in
 * place of what is there; but a folder that is there stays. Other kinds are passed over. */
bool tree_copy_entry(const struct tree_entry *entry, const char *to_root, struct error *err);

/* Lays `path` and what is under it over the same path in `to_root`. */
bool tree_copy(const char *from_root, const char *path, const char *to_root, struct error *err);

/* Makes the folders that lead to root/path. */
bool tree_make_parents(const char *root, const char *path, struct error *err);

/* Whether it is one of the files that carrel itself keeps in the home. */
bool tree_is_carrels(const char *home_path);
