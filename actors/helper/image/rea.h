/* What a request's image gains when REA_BUILD_COMPUTER_REA_ARCHIVE is set: that, and Node.js. */
#pragma once

#include "actors/helper/bundle/bundle.h"

struct rea {
    const char *archive; /* NULL if the image gets no REA */
    const char *node_sha256;
    char *node_name; /* the top folder of its archive */
    char *node_url;
};

#define AUTO_REA __attribute__((cleanup(rea_free)))

/* Fills a zeroed struct from the settings. */
bool rea_read(struct rea *rea, const struct bundle *bundle, struct error *err);
void rea_free(struct rea *rea);
