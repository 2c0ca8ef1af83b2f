/* Unpacks zip and gzip in memory, within the judge's limits. */
#pragma once

#include "proto/json.h"

struct zip_entry {
    char *name;
    struct buf bytes;
};

struct zip {
    struct zip_entry *entries; /* no folders */
    size_t count;
};

/* Free `zip` also after a failure. */
bool zip_read(const struct buf *bytes, struct zip *zip, struct error *err);
const struct buf *zip_find(const struct zip *zip, const char *name);
void zip_free(struct zip *zip);

bool zip_gunzip(const struct buf *bytes, struct buf *out, struct error *err);
