/* Base64 with the standard alphabet and padding. Screenshots pass through it, so it is quick. */
#pragma once

#include "proto/buf.h"

static inline size_t base64_size(size_t bytes)
{
    return (bytes + 2) / 3 * 4;
}

void base64_encode(struct buf *out, const void *bytes, size_t size);

/* Appends the bytes. False, with `out` as it was, for text that is not base64. */
bool base64_decode(struct buf *out, const char *text, size_t size);

/* The length of the text's leading run of base64 characters, padding included. */
size_t base64_span(const char *text, size_t size);
