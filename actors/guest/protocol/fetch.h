/* One HTTP request to a server on a Unix socket, on the event loop. */
#pragma once

#include "proto/json.h"
#include "proto/limits.h"

#define LIMIT_FETCH_BYTES (192 * MIB)

struct fetch;

struct fetch_request {
    const char *socket_path;
    const char *verb, *target;
    const char *body; /* JSON, unless `type` says otherwise; may be NULL */
    size_t body_size;
    const char *type;
    int64_t timeout_ms;
};

struct fetch_reply {
    int status; /* 0 if no whole reply came */
    bool timed_out;
    char *type; /* or NULL */
    struct buf body;
};

/* The reply is lent, though its body may be taken. The fetch is gone once this returns. */
typedef void fetch_done_fn(void *arg, struct fetch_reply *reply);

/* Calls `done` once, later, unless the fetch is cancelled. */
struct fetch *fetch_start(const struct fetch_request *request, fetch_done_fn *done, void *arg);

/* Hangs up. Takes NULL too. */
void fetch_cancel(struct fetch *fetch);

/* The body of a reply with status 200, as a new value. Otherwise NULL, with the server's error. */
json_t *fetch_json(const struct fetch_reply *reply, struct error *err);
