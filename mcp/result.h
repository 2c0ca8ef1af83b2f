/* Writes an answer as the result of an MCP tool call. */
#pragma once

#include "proto/answer.h"

#define DEFAULT_RESPONSE_BYTES (10 * MIB)
#define LIMIT_LEAST_RESPONSE_BYTES (64 * KIB)

struct result_style {
    const char *operation;        /* the tool's name */
    json_t *extra;                /* members that the era asks of each result; lent */
    bool structured;              /* repeat the first block as structuredContent */
    bool structured_beside_image; /* even then */
    size_t budget;                /* a longer result becomes an error */
};

/* Appends one JSON object. The answer must pass answer_check(). */
void result_write(struct buf *out, const struct msg *answer, const struct result_style *style);
