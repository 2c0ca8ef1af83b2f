/* Secrets in each of the spellings that programs give them, to be found or hidden. */
#pragma once

#include "proto/json.h"

/* A zeroed one has none. */
struct needles {
    struct needle {
        char *handle;
        struct buf bytes;
    } * items;
    size_t count, longest;
};

#define AUTO_NEEDLES __attribute__((cleanup(needles_free)))

/* Takes a list of {handle, value}. One that is too short to tell from other text is passed over. */
void needles_add(struct needles *needles, json_t *secrets);
void needles_free(struct needles *needles);

/* The handle of one that the bytes hold, or NULL. */
const char *needles_find(const struct needles *needles, const void *bytes, size_t size);

/* Puts <secret:HANDLE> in place of each, in every string of the value and in its members' names. */
void needles_redact(const struct needles *needles, json_t *value);
