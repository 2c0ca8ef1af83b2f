/* Makes the files of a listing from their content (see listing.h), with their modes, times, links
 * and holes. Special items are passed over. These calls block. */
#pragma once

#include "actors/runtime/files/listing.h"

/* Its owner sets the first group, which it lends, and zeroes the rest. */
struct tree_writer {
    const char *top;
    const struct buf *listing;

    /* Whether it lays the files over what is there, of which only folders stay. That is for a
     * listing of carrel's own. Otherwise it only creates, and listing_check() makes it safe. */
    bool replaces;

    bool top_is_folder;
    size_t offset, cursor;
    struct listing_item item; /* the file being written, if `writing` */
    struct extent left;
    bool writing;
    int fd;
};

#define AUTO_TREE_WRITER __attribute__((cleanup(tree_writer_close)))

/* Takes the next of the content. */
bool tree_writer_write(struct tree_writer *writer, const char *bytes, size_t size,
                       struct error *err);

/* Makes what follows the last content, and gives the folders their modes and times. It fails if
 * content is missing. */
bool tree_writer_finish(struct tree_writer *writer, struct error *err);

/* What it made stays. */
void tree_writer_close(struct tree_writer *writer);

/* Lays what is at one path over another. */
bool tree_writer_copy(const char *from, const char *to, struct error *err);
