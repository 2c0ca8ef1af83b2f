/* Asks whoever owns the clipboard for its text. */
#pragma once

#include "proto/buf.h"

struct clipboard_reading;

struct clipboard_text {
    const char *text; /* valid UTF-8, and lent. NULL if the owner has none, or is late */
    size_t size;
    bool truncated, late;
};

typedef void clipboard_read_fn(void *arg, const struct clipboard_text *found);

/* Calls fn once, from the loop. The reading is lent until then. */
struct clipboard_reading *clipboard_reader_start(size_t limit_bytes, int64_t timeout_ms,
                                                 clipboard_read_fn *fn, void *arg);

/* Its fn will not be called. */
void clipboard_reader_abandon(struct clipboard_reading *reading);
