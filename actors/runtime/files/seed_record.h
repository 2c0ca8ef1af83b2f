/* What a save records of a seed beside its files: their modes, times and hard links, which git, zip
 * and many disks lose. It is a file at the top of a bundle:
 *
 *   {"format": 1, "seeds": {APP: {PATH: {"mode": "600", "modified": [SECONDS, NANOSECONDS],
 *                                        "same_as": PATH}}}}
 *
 * In a PATH, "%" and bytes that are not UTF-8 are spelt as %XX. */
#pragma once

#include "actors/runtime/files/listing.h"
#include "proto/json.h"

#define SEED_RECORD_FILE "seed-record.json"
#define SEED_RECORD_FORMAT 1
#define LIMIT_SEED_RECORD_BYTES (64 * MIB)

/* Writes the record of one app's seed into a bundle's folder. */
bool seed_record_write(int bundle_fd, const char *app, const struct buf *listing,
                       struct error *err);

/* Checks a whole record that was read from a bundle. */
bool seed_record_check(const json_t *record, struct error *err);

/* Gives the item its recorded mode and time. The result names the group of hard links that the item
 * is in, or might be the first of, and the caller frees it; it is NULL if there is no record of the
 * item. `record` may be NULL. */
char *seed_record_apply(const json_t *record, const char *app, struct listing_item *item);
