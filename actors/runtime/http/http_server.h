/* An HTTP server on the event loop, whose requests may be answered later. */
#pragma once

#include <event2/buffer.h>
#include <event2/http.h>

#include "actors/runtime/loop/loop.h"
#include "proto/json.h"

/* One request. It lives until it is answered, which must happen exactly once, even after the
 * client has gone. */
struct exchange;

typedef void http_handler_fn(void *arg, struct exchange *exchange);

/* Serves the socket for the rest of the process's life. Larger bodies get status 413. */
void http_serve(int listen_fd, size_t body_limit, http_handler_fn *handler, void *arg);

/* All of these lend. The path is not decoded, and has no query. */
const char *exchange_verb(const struct exchange *exchange);
const char *exchange_path(const struct exchange *exchange);
const char *exchange_query(const struct exchange *exchange);                    /* or NULL */
const char *exchange_header(const struct exchange *exchange, const char *name); /* or NULL */
const char *exchange_body(struct exchange *exchange, size_t *size);

/* The query's parameters, decoded, as a new object of strings. */
json_t *exchange_parameters(const struct exchange *exchange);

/* Calls fn, at most once, if the client hangs up before the answer. */
void exchange_on_hangup(struct exchange *exchange, loop_fn *fn, void *arg);

void exchange_add_header(struct exchange *exchange, const char *name, const char *value);

/* Answers and frees the exchange. The body, which may be NULL, is taken without a copy. */
void exchange_reply(struct exchange *exchange, int status, const char *type, struct buf *body);

/* The same with a JSON body, whose reference is taken. */
void exchange_reply_json(struct exchange *exchange, int status, json_t *body);
