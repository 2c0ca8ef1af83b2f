/* A client's two byte streams, which are never waited for. */
#pragma once

#include <event2/buffer.h>

#include "actors/runtime/loop/loop.h"
#include "proto/buf.h"

/* Lives inside its owner, who sets the first group. */
struct stream {
    int in_fd, out_fd;
    void *arg;
    void (*on_input)(void *arg, const char *bytes, size_t size);
    loop_fn *on_gone; /* its input has ended, or it cannot be written to; perhaps more than once */
    loop_fn *on_backlog; /* `behind` has changed; may be NULL */

    bool behind; /* in reading what it is sent */
    bool input_ended, input_is_file, output_broken;
    struct watch reading, writing;
    struct timer reading_file, news, flush_deadline;
    struct evbuffer *unread;
    loop_fn *on_closed;
};

void stream_open(struct stream *stream);

/* Queues the bytes, which it takes. stream_flush() sends them. */
void stream_add(struct stream *stream, struct buf *bytes);
void stream_flush(void *arg); /* takes a stream, as a callback of the loop does */

/* The same for any queue. Large runs are not copied. */
void stream_queue(struct evbuffer *queue, struct buf *bytes);

void stream_stop_reading(struct stream *stream);

/* Calls fn, from the loop, once all is written or the client has stopped taking it. The stream's
 * memory and descriptors may then go. */
void stream_close(struct stream *stream, loop_fn *fn);
