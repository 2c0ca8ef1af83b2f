/* The list of a tree of files that is on its way somewhere: a copy, a save or a seed. The files'
 * content goes separately, as one run of bytes in the order of the list, without the holes.
 *
 * Each item is "KIND MODE SIZE SECONDS NANOSECONDS PATH", a NUL, a detail and another NUL, because
 * a name may hold any other byte. The first item is the top itself, whose path is empty. */
#pragma once

#include <sys/stat.h>

#include "proto/buf.h"
#include "proto/error.h"
#include "proto/limits.h"

#define LIMIT_LISTING_ITEMS 100000
#define LIMIT_LISTING_BYTES (16 * MIB)

/* The most content that one request carries. */
#define LIMIT_CHUNK_BYTES MIB

/* Set-id bits never cross. */
#define LISTING_MODE_BITS (ACCESSPERMS | S_ISVTX)

enum listing_kind {
    LISTING_FILE = 'f',
    LISTING_FOLDER = 'd',
    LISTING_LINK = 'l',
    LISTING_HARD_LINK = 'h',
    LISTING_SPECIAL = 's', /* a socket, pipe or device */
};

/* Its texts point into the listing. */
struct listing_item {
    enum listing_kind kind;
    unsigned mode;
    uint64_t size; /* with the holes */
    struct timespec modified;
    const char *path;

    /* A link's target; the path of the earlier file that a hard link is; or, for a file with holes,
     * "OFFSET+LENGTH " for each run of content, and a last "SIZE+0 ". */
    const char *detail;
};

/* An item with no detail. */
struct listing_item listing_item_of(const char *path, const struct stat *status);

void listing_add(struct buf *listing, const struct listing_item *item);

/* Reads the item at *offset and moves past it. False at the end, or at a malformed item. */
bool listing_next(const struct buf *listing, size_t *offset, struct listing_item *item);

struct extent {
    uint64_t offset, length;
};

/* The detail of an open file of that size, which is "" unless it has holes. The caller frees it. */
char *listing_find_extents(int fd, uint64_t size);

/* Reads an item's next run of content. *cursor starts as 0. False after the last. */
bool listing_next_extent(const struct listing_item *item, size_t *cursor, struct extent *extent);

/* What the item adds to the content. */
uint64_t listing_item_bytes(const struct listing_item *item);
uint64_t listing_content_bytes(const struct buf *listing);

/* What a listing has had so far. */
struct listing_tally {
    size_t items;
    uint64_t bytes, apparent_bytes;
    bool unlimited;
};

/* Counts one more item, after which the listing has that size, and fails if it breaks a limit. */
bool listing_admit(struct listing_tally *tally, const struct listing_item *item, size_t size,
                   struct error *err);

/* Checks a listing from an untrusted source: it keeps the limits, every path is clean, every item
 * comes after the folder that holds it, so that none lies behind a link, and every hard link comes
 * after its file. */
bool listing_check(const struct buf *listing, struct error *err);

/* SQLite keeps a part of a database in files of these endings. After a top that is a file, they are
 * the only paths that a listing may have. The list ends with NULL. */
extern const char *const listing_companions[];

/* Where an item of that path lies, given the top. The caller frees it. */
char *listing_place(const char *top, bool top_is_folder, const char *path);
