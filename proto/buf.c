#include "proto/buf.h"

char *buf_reserve(struct buf *buf, size_t size)
{
    size_t needed = buf->size + size + 1;
    if (!buf->data || needed > buf->capacity) {
        buf->capacity = MAX(needed, MAX(buf->capacity * 2, 64));
        buf->data = xrealloc(buf->data, buf->capacity);
        buf->data[buf->size] = '\0';
    }
    return buf->data + buf->size;
}

void buf_commit(struct buf *buf, size_t size)
{
    buf->size += size;
    buf->data[buf->size] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    memcpy(buf_reserve(buf, size), bytes, size);
    buf_commit(buf, size);
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_format(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    buf_add_text(buf, text);
}

void buf_add_tail(struct buf *buf, const void *bytes, size_t size, size_t limit)
{
    size_t kept = MIN(size, limit);
    if (buf->size + kept > limit)
        buf_drop_front(buf, buf->size + kept - limit);
    buf_add(buf, (const char *)bytes + (size - kept), kept);
}

void buf_drop_front(struct buf *buf, size_t size)
{
    size = MIN(size, buf->size);
    if (size == 0)
        return;
    memmove(buf->data, buf->data + size, buf->size - size + 1);
    buf->size -= size;
}

void buf_truncate(struct buf *buf, size_t size)
{
    if (size >= buf->size)
        return;
    buf->size = size;
    buf->data[size] = '\0';
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (struct buf){0};
    return text;
}

struct buf buf_move(struct buf *buf)
{
    struct buf moved = *buf;
    *buf = (struct buf){0};
    return moved;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
