/* A growing run of bytes. A zeroed one is empty; `data`, once set, always ends in a NUL. */
#pragma once

#include "proto/memory.h"

struct buf {
    char *data;
    size_t size, capacity;
};

#define AUTO_BUF __attribute__((cleanup(buf_free)))

void buf_add(struct buf *buf, const void *bytes, size_t size);
void buf_add_text(struct buf *buf, const char *text);
void buf_format(struct buf *buf, const char *format, ...) PRINTF(2, 3);

/* Appends, then drops bytes from the front until at most `limit` are left. */
void buf_add_tail(struct buf *buf, const void *bytes, size_t size, size_t limit);

/* Returns room for `size` more bytes; buf_commit() then counts those that were written. */
char *buf_reserve(struct buf *buf, size_t size);
void buf_commit(struct buf *buf, size_t size);

void buf_drop_front(struct buf *buf, size_t size);
void buf_truncate(struct buf *buf, size_t size);

/* The content as a C string, never NULL. It is valid until the next change. */
const char *buf_text(const struct buf *buf);

/* The content as a C string that the caller frees. The buffer is left empty. */
char *buf_take(struct buf *buf);

/* Hands over the bytes, and leaves the buffer empty. */
struct buf buf_move(struct buf *buf);

void buf_free(struct buf *buf);
