/* The answer to a call, as it is put together. */
#pragma once

#include "mcp/result.h"
#include "proto/msg.h"
#include "proto/ops/op.h"

struct reply {
    const struct op *op;
    uint64_t call_id;
    struct result_style style;
    bool for_operator;
    json_t *context; /* of a start: what the supervisor adds to its arguments */
    bool refused;    /* already, as `err` and `details` say. Its handler only logs that. */

    json_t *result; /* an object, led by computer_id */
    json_t *blocks; /* the driver's content, as in an outcome */
    struct buf images;
    json_t *details; /* an object, for a failure */
    json_t *beside;  /* an object of members for the supervisor alone, in a plain outcome */
    struct error err;
};

/* For the supervisor's message of a call. */
void reply_init(struct reply *reply, const struct op *op, const struct msg *call);

/* Adds the driver's blocks, and takes their images. */
void reply_add_content(struct reply *reply, json_t *blocks, struct buf *images);

/* Says in the details whether a call that failed had its effect: "yes", "no" or "unknown". */
void reply_set_applied(struct reply *reply, const char *applied);

/* Sends the result or, unless `succeeded`, the error. It frees what the reply holds. */
void reply_send(struct reply *reply, bool succeeded);

/* For one that is never sent. */
void reply_free(struct reply *reply);

/* Fails a call that has not begun, or is not known to have. */
void reply_refuse(struct reply *reply, const struct error *err, const char *applied);
