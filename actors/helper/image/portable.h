/* An app that comes as an AppImage or a tarball. The image unpacks it and gives it an entry. */
#pragma once

#include "actors/helper/image/layer.h"
#include "proto/json.h"

/* What the image needs before it can unpack an AppImage. */
#define PORTABLE_APPIMAGE_PACKAGE "squashfs-tools"

struct portable {
    const char *url; /* NULL if the app has no such file */
    const char *sha256;
    const char *program; /* NULL for an AppImage */
    const char *name;    /* may be NULL */
    char *entry;         /* without ".desktop" */
};

#define AUTO_PORTABLE __attribute__((cleanup(portable_free)))

/* Fills a zeroed struct with the file for this host, whose texts the declaration lends. It fails if
 * there are only files for another architecture. */
bool portable_read(struct portable *portable, const json_t *declaration, struct error *err);
void portable_free(struct portable *portable);

/* Adds the steps that download and unpack it. */
void portable_add_steps(const struct portable *portable, struct layer *layer);

/* Adds the inputs that unpacking needs, and the words that unpack `file` once those inputs are in
 * the folder `staged`. */
void portable_add_command(const struct portable *portable, struct layer *layer, const char *staged,
                          const char *file, struct words *command);
