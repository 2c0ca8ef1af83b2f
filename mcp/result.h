/* The outcome of a call, and its bytes as the result of an MCP tool call.
 *
 * An outcome has "result", which is carrel's own object, and perhaps "blocks", the driver's MCP
 * content; or "error": {code, message, details, retryable?}. An image block has the length of its
 * base64 as its "data". The base64 itself travels beside the outcome, in the order of the blocks.
 */
#pragma once

#include "proto/json.h"

#define RESULT_OPENING "{\"content\":["

/* A new outcome. The reference of `details`, which may be NULL, is taken. */
json_t *outcome_of_error(const struct error *err, json_t *details);

/* Whether it is of the shape above. Only then may it be written. `images` may be NULL. */
bool outcome_is_sound(const json_t *outcome, const struct buf *images);

/* The length of an image block's base64, and 0 for any other block. */
size_t outcome_image_size(const json_t *block);

/* How the client that asked wants its result. */
struct result_style {
    bool modern;                  /* of the era that has no `initialize` */
    bool structured;              /* repeat the first block as structuredContent */
    bool structured_beside_image; /* even then */
    size_t budget;                /* a longer result becomes an error */
};

/* A style as it goes to the actor, which writes the result. */
json_t *result_style_describe(const struct result_style *style);
struct result_style result_style_read(const json_t *described);

/* Appends one JSON object, which is on one line. The outcome may be changed. */
void result_write(struct buf *out, const char *operation, json_t *outcome, const struct buf *images,
                  const struct result_style *style);

/* Whether that is what result_write() makes of an error. It reads only the first bytes. */
bool result_is_error(const struct buf *result);
