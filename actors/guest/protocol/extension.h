/* The computer protocol's extensions, as data. Routing, the checks of parameters and the card's
 * entries all come from these descriptors. A process has one set of extensions. */
#pragma once

#include "actors/runtime/http_server.h"
#include "proto/computer.h"

#define METHOD_MAX_PARAMS 10

/* How long a caller may ask for an answer to be held. */
#define LIMIT_WAIT_MS 7200000

/* What carrel adds to the protocol. Its methods come from several modules. */

enum param_type {
    PARAM_TEXT, /* without NUL */
    PARAM_INT,
    PARAM_NUMBER,
    PARAM_BOOL,
    PARAM_LIST,
    PARAM_OBJECT,
};

struct param {
    const char *name;
    enum param_type type;
    bool required;
    double least, most; /* the range of a number, unless both are 0 */
};

/* A handler is lent an object that holds only declared parameters, of the right types and ranges,
 * and none that is null. A method has one of the two handlers. */
struct method {
    const char *name;
    const char *verb; /* NULL for POST; a GET takes no parameters */
    struct param params[METHOD_MAX_PARAMS];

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

/* The descriptor must last. Descriptors with one URI make one extension, and one description among
 * them is enough. */
void extension_add(const struct extension *extension);

/* Serves the request, and gives true, if its path is that of a method. */
bool extension_route(struct exchange *exchange);

/* The card's list of extensions, as a new array. */
json_t *extension_describe_all(void);

/* Checks `values` against a list that ends with a zeroed entry, having removed its nulls. */
bool params_check(const struct param *params, json_t *values, struct error *err);

/* The JSON Schema of such a list, as a new object. */
json_t *params_describe(const struct param *params);
