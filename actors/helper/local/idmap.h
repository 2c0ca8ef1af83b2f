/* Which of the host's user or group ids stand behind those of a sandbox.
 *
 * That is one range of 65,536 where there is one. A container may have only that many in all, and
 * its root and our own user must stay out. Then the sandbox gets the ids that are left, and lacks a
 * few just below nobody's, which Debian gives to no one. */
#pragma once

#include "proto/error.h"

#define IDMAP_COUNT 65536
#define IDMAP_MOST_RANGES 16

struct id_range {
    uint64_t inside, outside, count;
};

struct idmap {
    struct id_range ranges[IDMAP_MOST_RANGES]; /* in the order of the ids inside, from 0 */
    size_t count;
};

/* Every failure is ERROR_UNAVAILABLE, and says how to mend the host. */
bool idmap_find(struct idmap *users, struct idmap *groups, struct error *err);

/* The host's id behind one that the map has. */
unsigned idmap_outside(const struct idmap *map, unsigned inside);
