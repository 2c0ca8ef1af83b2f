/* Cuts a stream into JSON messages, one a line, in bounded memory. */
#pragma once

#include "proto/json.h"

/* A zeroed one is at the start of a line. */
struct lines {
    struct buf line;
    bool alone;
    size_t size; /* of the line so far, which is no longer kept once it is too long */

    /* A scan of the line's outline, which finds the depth, and the id of a line that is refused. */
    int depth, deepest;
    bool in_string, escaped;
    char member[96]; /* the start of the top-level member at hand */
    size_t member_size;
    struct buf id_member;
};

/* Gets a message; or no message, and the JSON-RPC error to reply with. Both are lent. */
typedef void lines_fn(void *arg, json_t *message, json_t *refusal);

void lines_feed(struct lines *lines, const char *bytes, size_t size, lines_fn *fn, void *arg);

/* For a message that has come by itself, as an HTTP body does, and so may span lines. It takes the
 * bytes. */
void lines_take_whole(struct buf *message, lines_fn *fn, void *arg);

/* The end of the stream also ends a line. It frees what `lines` holds. */
void lines_end(struct lines *lines, lines_fn *fn, void *arg);
