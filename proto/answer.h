/* The outcome of a call, on its way from an actor to whoever asked. Its body has
 *   "result": carrel's own object, and perhaps "blocks": the driver's MCP content; or
 *   "error": {code, message, details}.
 * An image block has the length of its base64 as its "data". The base64 itself is in the blob, in
 * the order of the blocks. */
#pragma once

#include "proto/msg.h"

/* A new body. The reference of `details`, which may be NULL, is taken. */
json_t *answer_failure(const struct error *err, json_t *details);

/* Whether the message is of that shape. Only then may its blob be spliced into JSON. */
bool answer_check(const struct msg *answer, struct error *err);

/* The length of an image block's base64, and 0 for any other block. */
size_t answer_image_size(const json_t *block);
