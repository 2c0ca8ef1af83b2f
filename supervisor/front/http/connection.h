/* HTTP/1.1 connections, each with one request at a time. No client is waited for, and none can hold
 * more than its party's share of connections and memory. */
#pragma once

#include <bsd/sys/queue.h>
#include <event2/buffer.h>

#include "actors/runtime/http/http_request.h"
#include "actors/runtime/loop/loop.h"
#include "proto/json.h"

#define LIMIT_STRANGERS 1024 /* connections that have not yet shown a token */

struct connection;

/* Connections that share limits. A zeroed one with `limit` set is empty. */
struct party {
    size_t limit, count;
    TAILQ_HEAD(, connection) connections; /* by when they last began a request, or its answer */
    size_t body_bytes;                    /* for whoever keeps whole bodies to count */
};

/* What serves a request beyond its head. It is called only from the loop, and no more once the
 * answer has been ended. */
struct responder {
    void *arg;
    loop_fn *on_input; /* the request's body has grown, or is whole */
    loop_fn *on_gone;  /* the connection may not be used any more */
    loop_fn *on_sent;  /* all that was sent has left; may be NULL */
};

/* Gets each request once its head is in. It must answer, or attach a responder. */
typedef void connection_fn(struct connection *connection);

void connections_listen(int listen_fd, connection_fn *fn);

struct connection_census {
    size_t open, busy;
    uint64_t answers[600]; /* by status */
};
const struct connection_census *connections_count(void);

struct http_request *connection_request(struct connection *connection);

/* Counts the connection against the party. False, having refused the request, if that is full. */
bool connection_join(struct connection *connection, struct party *party);

/* Little of the body comes until the connection is told to take input. */
void connection_attach(struct connection *connection, struct responder responder);
void connection_take_input(struct connection *connection, bool take);

/* An answer is any number of headers, a beginning, any number of pieces, which are taken, and an
 * end. Where the length is not known it is LENGTH_UNKNOWN. */
#define LENGTH_UNKNOWN (-1)
void connection_add_header(struct connection *connection, const char *name, const char *value);
void connection_begin(struct connection *connection, int status, const char *type, int64_t length);
void connection_send(struct connection *connection, struct buf *parts, size_t count);
void connection_end(struct connection *connection);

/* In place of a beginning: what is sent has its own head, and the connection ends with it. If
 * `both_ways`, all that the client sends from now on is added to the request's body. */
void connection_begin_raw(struct connection *connection, int status, bool both_ways);

/* How much waits to be sent. */
size_t connection_backlog(const struct connection *connection);

/* Ends an answer so that the client can tell that it is not whole. */
void connection_break(struct connection *connection);

/* Whole answers. The JSON's reference is taken. A refusal is {"error": {"code", "message"}}. */
void connection_reply(struct connection *connection, int status, const char *type,
                      struct buf *parts, size_t count);
void connection_reply_json(struct connection *connection, int status, json_t *body);
void connection_refuse(struct connection *connection, int status, const char *format, ...)
    PRINTF(3, 4);
