/* One HTTP/1 request as it arrives, from a peer that is not trusted. It does no I/O.
 *
 * libevent's server keeps a whole body before it tells of a request. With this the head can be
 * judged first, and the body taken piece by piece. */
#pragma once

#include <http_parser.h>

#include "proto/buf.h"
#include "proto/words.h"

/* A zeroed one is before its first byte. */
struct http_request {
    bool has_head; /* and so the next group */
    const char *method;
    struct buf target;    /* as it was sent, with its query; only visible characters */
    struct words headers; /* each name, and then its value */
    uint64_t length;      /* of the body; 0 if it is chunked */
    bool chunked, keeps_alive, asks_upgrade, is_1_0;

    struct buf body; /* what has come, and has not been taken away */
    bool whole;

    int refusal; /* the status for a bad request, of which no more is read */
    const char *why;

    http_parser parser;
    struct buf piece;
    bool begun, in_value;
};

/* Gives how many bytes it has used. It stops after the head, and at the end. */
size_t http_request_feed(struct http_request *request, const char *bytes, size_t size);

/* Lends the first of that name, or gives NULL. */
const char *http_request_header(const struct http_request *request, const char *name);

/* Whether a header of that name concerns only one connection, so that a proxy must drop it. */
bool http_is_hop_header(const char *name);

/* It is then as a zeroed one. */
void http_request_free(struct http_request *request);
