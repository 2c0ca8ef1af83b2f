/* Writing an evidence archive. These calls block. Each writes all of the file or none of it, and
 * replaces none that exists. */
#pragma once

#include "proto/json.h"

/* Packs a spool, which may still be growing, under a top folder named `id`. The ending of `path`
 * picks the kind of archive: tar, unless it says otherwise. Gives the new manifest, or NULL. */
json_t *pack_spool(const char *spool, const char *id, const char *path, struct error *err);

/* The same from an archive that pack_spool() made. With no `path` it only reads the manifest. */
json_t *pack_again(const char *archive_path, const char *path, struct error *err);
