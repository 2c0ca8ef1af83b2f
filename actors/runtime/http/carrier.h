/* How a fetch travels. Only the client's own files include this. */
#pragma once

#include "actors/runtime/http/http_client.h"
#include "actors/runtime/loop/loop.h"

#define FETCH_HUNG_UP "it hung up without an answer"

/* The first member of a carrier's own struct. */
struct fetch {
    const struct carrier *carrier;
    char *wanted_header, *wanted_value, *type;
    size_t limit;
    bool over_limit;
    struct timer deadline;
    struct fetch_result result;
    fetch_done_fn *done;
    void *arg;
};

struct carrier {
    /* Gives zeroed memory with its own part filled in, and does nothing until the loop turns. */
    struct fetch *(*start)(const struct fetch_spec *spec);
    void (*release)(struct fetch *fetch); /* its own part, however far the fetch has come */
    void (*hang_up)(void);
};

extern const struct carrier unix_carrier, tcp_carrier;

void fetch_take_header(struct fetch *fetch, const char *name, const char *value);

/* False past the limit. The carrier then fails the fetch, with any cause. */
bool fetch_take_body(struct fetch *fetch, const char *bytes, size_t size);

/* These end the fetch, and free it. */
void fetch_succeed(struct fetch *fetch, int status);
void fetch_fail(struct fetch *fetch, const char *cause);
