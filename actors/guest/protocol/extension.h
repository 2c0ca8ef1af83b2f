/* The computer protocol's extensions, as data. Routing, the checks of parameters and the card's
 * entries all come from these descriptors. A process has one set of extensions. */
#pragma once

#include "actors/runtime/http/http_server.h"
#include "proto/computer.h"
#include "proto/schema/schema.h"

/* How long a caller may ask for an answer to be held. */
#define LIMIT_WAIT_MS 7200000

/* A handler is lent an object that holds only declared parameters, of the right types and ranges,
 * and none that is null. A method has one of the two handlers. */
struct method {
    const char *name;
    const char *verb;           /* NULL for POST; a GET takes no parameters */
    const struct field *params; /* may be NULL */

    /* Returns a new object, or NULL with err set. */
    json_t *(*answer)(const json_t *params, struct error *err);

    /* Answers now or later, by exchange_reply_json() or reply_error(). */
    void (*serve)(struct exchange *exchange, const json_t *params);
};

struct extension {
    const char *uri;
    const char *description;
    json_t *(*describe)(void);    /* its params in the card, as a new object; may be NULL */
    const struct method *methods; /* ends with a zeroed one; may be NULL */
};

/* Its methods must last. Descriptors with one URI make one extension. */
void extension_add(const struct extension *extension);

/* What carrel adds to the protocol. These methods come from several modules. */
#define extension_add_own(list)                                                                    \
    extension_add(&(struct extension){EXTENSION_CARREL, .methods = (list)})
#define METHODS(...) ((const struct method[]){__VA_ARGS__, {0}})

/* Serves the request, and gives true, if its path is that of a method. */
bool extension_route(struct exchange *exchange);

/* The card's list of extensions, as a new array. */
json_t *extension_describe_all(void);
