/* A new bundle, made from the one that a computer was started with. */
#pragma once

#include "proto/json.h"

struct new_bundle {
    char *folder;
    int fd;
    struct words apps; /* the first of them gets the seed */
    char *seed;        /* where its maker puts that */
};

#define AUTO_BUNDLE __attribute__((cleanup(bundle_close)))

/* Copies all but the seeds to a new folder. A zeroed bundle may be closed. */
bool bundle_begin(struct new_bundle *bundle, const char *computer_folder, const char *folder,
                  struct error *err);
void bundle_close(struct new_bundle *bundle);

/* Only a bundle of one app can be renamed, and only before it has its seed. */
bool bundle_rename(struct new_bundle *bundle, const char *name, struct error *err);

/* Call it once the seed is there. With no listing it makes its own. */
bool bundle_settle_seed(const struct new_bundle *bundle, const struct buf *listing,
                        struct error *err);

/* An app's declaration, as a new object; or NULL. */
json_t *bundle_read_app(const struct new_bundle *bundle, size_t app, struct error *err);
bool bundle_write_app(const struct new_bundle *bundle, size_t app, const json_t *declaration,
                      struct error *err);

/* Adds the files that its apps declare to be secret. */
void bundle_list_secret_files(const struct new_bundle *bundle, struct words *files);

/* Takes those files out of its seed. */
bool bundle_withhold(const struct new_bundle *bundle, const struct words *files, struct error *err);

/* Has the app open at boot, with those further arguments. */
bool bundle_open_at_boot(json_t *declaration, const json_t *arguments, struct error *err);

bool bundle_covers(const json_t *paths, const char *path);

/* Adds to a list of declared paths, of which none may lie inside another. */
void bundle_cover(json_t *paths, const char *path);

/* Walks it as a start will, so that it is known to be within limits. Adds files and bytes to
 * `counts`, which may be NULL. */
bool bundle_measure(const struct new_bundle *bundle, json_t *counts, struct error *err);
