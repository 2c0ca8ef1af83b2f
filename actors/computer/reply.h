/* The answer to a call, as it is put together. */
#pragma once

#include "proto/answer.h"

struct reply {
    json_t *result; /* an object, led by computer_id */
    json_t *blocks; /* the driver's content, as in an answer */
    struct buf images;
    json_t *details; /* an object, for a failure */
    json_t *beside;  /* an object of members for the supervisor alone */
    struct error err;
};

/* Fills the result and gives true, or fills `err` and gives false. */
typedef bool serve_fn(json_t *arguments, struct reply *reply);

void reply_init(struct reply *reply);

/* Adds the driver's blocks, and takes their images. */
void reply_add_content(struct reply *reply, json_t *blocks, struct buf *images);

/* Says in the details whether a call that failed had its effect: "yes", "no" or "unknown". */
void reply_set_applied(struct reply *reply, const char *applied);

/* Sends the result or, unless `succeeded`, the error. It frees what the reply holds. */
void reply_send(struct reply *reply, uint64_t call_id, bool succeeded);

/* Fails a call that has not begun, or is not known to have. */
void reply_refuse(uint64_t call_id, const struct error *err, const char *applied);
