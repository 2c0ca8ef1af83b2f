/* HTTP requests on the event loop, over TCP or a Unix socket. Connections are kept and reused, but
 * a request is never sent twice. There are no proxies and no redirects. */
#pragma once

#include "proto/buf.h"
#include "proto/error.h"

struct fetch;

/* All is copied. */
struct fetch_spec {
    const char *verb, *url;
    const char *socket_path;    /* NULL for TCP */
    const char *const *headers; /* "Name: value" lines, ending in NULL */
    const char *body;           /* NULL for none */
    const char *wanted_header;  /* the name of a header of the answer to keep; may be NULL */
    int64_t timeout_ms;
    size_t limit; /* on the answer's body */
};

struct fetch_result {
    int status;                /* 0 where no whole answer came */
    struct error fault;        /* why not: ERROR_TIMEOUT, ERROR_RESOURCE or ERROR_FAILED */
    bool sent;                 /* the server may have got the request */
    const char *type;          /* of the content; never NULL */
    const char *wanted_header; /* its value, or NULL */
    struct buf body;
};

/* The result is lent, and the fetch is gone once this returns. */
typedef void fetch_done_fn(void *arg, struct fetch_result *result);

/* Calls `done` once, later, unless the fetch is cancelled. Nothing is sent until the loop turns. */
struct fetch *fetch_start(const struct fetch_spec *spec, fetch_done_fn *done, void *arg);

/* Hangs up, and frees the fetch. */
void fetch_cancel(struct fetch *fetch);

/* Ends every connection, so that the next fetch makes a new one. Fetches under way fail. */
void fetch_hang_up(void);
