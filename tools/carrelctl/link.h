/* Calls to one computer, through its server's control socket.
 *
 * A call may wait its turn for as long as the server shows signs of life. It fails with
 * ERROR_TIMEOUT when the server is stopped or silent, and with ERROR_TARGET_UNAVAILABLE when the
 * computer or its server has gone. No call is ever sent twice. */
#pragma once

#include "proto/ops/op.h"
#include "tools/carrelctl/roster.h"

#define LIMIT_SILENCE_MS 5000

/* Lives for the rest of the process, since closing an nng socket can hang. */
struct link;

struct outcome {
    bool arrived;
    json_t *result; /* NULL for a failure, which `err` describes */
    struct error err;
    char *image_type; /* NULL without an image */
    struct buf image; /* decoded */
};

#define AUTO_OUTCOME __attribute__((cleanup(outcome_free)))
void outcome_free(struct outcome *outcome);

/* Takes the outcome. */
typedef void link_done_fn(void *arg, struct outcome *outcome);

/* Never blocks. What goes wrong shows in the outcomes of its calls. */
struct link *link_open(const struct running_computer *computer);

/* The same for the computer whose id starts so; NULL if there is not just one. */
struct link *link_find(const char *short_id, struct error *err);

const struct running_computer *link_computer(const struct link *link);

/* Whether the link is of no more use, and why. It changes only as the loop turns. */
bool link_is_broken(const struct link *link, struct error *why);

/* These take the reference of `arguments`, which may be NULL. `done` is called once, later. */
void link_send(struct link *link, const struct op *op, json_t *arguments, link_done_fn *done,
               void *arg);

/* Fills `outcome` while the loop turns, as it does in link_await(), which says if it succeeded. */
void link_begin(struct link *link, const struct op *op, json_t *arguments, struct outcome *outcome);
bool link_await(const struct outcome *outcome, struct error *err);

/* Both in one. Gives the result as a new reference, or NULL. */
json_t *link_call(struct link *link, const struct op *op, json_t *arguments, struct error *err);
