/* The list of a file or folder that is being copied to or from a computer.
 *
 * On the wire each item is "KIND MODE SIZE PATH", a NUL, a link's target and another NUL, because a
 * name may hold any other byte. The first item is the top itself, whose path is empty. */
#pragma once

#include "proto/buf.h"
#include "proto/error.h"
#include "proto/limits.h"

#define LIMIT_LISTING_ITEMS 100000
#define LIMIT_LISTING_BYTES (16 * MIB)

/* The most of a file that one request carries. */
#define LIMIT_CHUNK_BYTES MIB

enum listing_kind {
    LISTING_FILE = 'f',
    LISTING_FOLDER = 'd',
    LISTING_LINK = 'l',
    LISTING_SPECIAL = 's', /* a socket, pipe or device */
};

/* Its texts point into the listing. */
struct listing_item {
    enum listing_kind kind;
    unsigned mode;
    uint64_t size;
    const char *path, *target;
};

/* Lists what is at an absolute path, within the limits above and LIMIT_COPY_BYTES. */
bool listing_make(const char *top, struct buf *listing, struct error *err);

/* Checks a listing from an untrusted source: it keeps the same limits, every path is clean, and
 * every item comes after the folder that holds it, so that none lies behind a link. */
bool listing_check(const struct buf *listing, struct error *err);

/* Reads the item at *offset and moves past it. False at the end, or at a malformed item. */
bool listing_next(const struct buf *listing, size_t *offset, struct listing_item *item);

/* top/path, or `top` for the empty path. The caller frees it. */
char *listing_join(const char *top, const char *path);
