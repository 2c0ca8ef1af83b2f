/* Lists files, and then reads their content (see listing.h). A file that has changed since it was
 * listed fails the read with EBUSY, so all that is read is of the moment at which the list ended.
 * These calls block. */
#pragma once

#include "actors/runtime/files/listing.h"
#include "proto/json.h"

/* A zeroed one is closed. Others read `listing`, `top` and `top_is_folder`, and may lift the limits
 * in `tally`. */
struct tree_reader {
    char *top;
    bool top_is_folder;
    struct buf listing;
    struct listing_tally tally;
    struct buf stamps;   /* for each file, what shows whether it has changed */
    json_t *first_names; /* of files that have several, by inode */

    size_t offset, file_index, cursor;
    struct listing_item item; /* the file being read, if `reading` */
    struct extent left;
    bool reading;
    int fd;
};

#define AUTO_TREE_READER __attribute__((cleanup(tree_reader_close)))

/* Starts an empty list, whose first item is to be `top` itself. */
void tree_reader_open(struct tree_reader *reader, const char *top);
void tree_reader_close(struct tree_reader *reader);

bool tree_reader_add_top(struct tree_reader *reader, struct error *err);

/* Adds what is at a path below the top, as `status` shows it. */
bool tree_reader_add(struct tree_reader *reader, const char *path, const struct stat *status,
                     struct error *err);

/* The same where the caller says what it is to become. A link's target and a file's holes are
 * filled in unless the item has a detail; hard links are not looked for. */
bool tree_reader_add_as(struct tree_reader *reader, struct listing_item item,
                        const struct stat *status, struct error *err);

/* Adds the top and all that is in it; or, for a database, the top and its companions. */
bool tree_reader_add_all(struct tree_reader *reader, struct error *err);

/* Replaces what `chunk` holds by the next of the content, up to LIMIT_CHUNK_BYTES. It is left empty
 * once all has been read and found unchanged. */
bool tree_reader_read(struct tree_reader *reader, struct buf *chunk, struct error *err);

/* Writes all the content to a file. */
bool tree_reader_drain(struct tree_reader *reader, int fd, struct error *err);
