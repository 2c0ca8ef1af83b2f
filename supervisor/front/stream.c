#include "supervisor/front/stream.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"

/* With this much unread the client is behind; with that much, no more requests are read. */
#define LIMIT_BACKLOG_BYTES (4 * MIB)
#define LIMIT_UNREAD_BYTES (16 * MIB)
#define LIMIT_FLUSH_MS 2000

static void on_readable(void *arg);

static void pace_input(struct stream *stream)
{
    if (stream->input_ended || evbuffer_get_length(stream->unread) > LIMIT_UNREAD_BYTES) {
        watch_stop(&stream->reading);
        timer_stop(&stream->reading_file);
    } else if (stream->input_is_file) {
        timer_start(&stream->reading_file, 0, on_readable, stream);
    } else if (!watch_running(&stream->reading)) {
        watch_start(&stream->reading, stream->in_fd, EV_READ, on_readable, stream);
    }
}

static void on_readable(void *arg)
{
    struct stream *stream = arg;
    char bytes[16 * KIB];
    ssize_t got = read(stream->in_fd, bytes, sizeof(bytes));
    if (got > 0)
        stream->on_input(stream->arg, bytes, (size_t)got);
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        stream->on_gone(stream->arg);
    pace_input(stream);
}

static void finish_closing(void *arg)
{
    struct stream *stream = arg;
    timer_stop(&stream->news);
    watch_stop(&stream->writing);
    evbuffer_free(TAKE(stream->unread));
    stream->on_closed(stream->arg);
}

/* From the loop, since whoever sends may be in the middle of something. */
static void tell_news(void *arg)
{
    struct stream *stream = arg;
    if (stream->output_broken)
        stream->on_gone(stream->arg);
    if (stream->on_backlog)
        stream->on_backlog(stream->arg);
}

/* One write a turn of the loop, however fast the client reads. */
void stream_flush(void *arg)
{
    struct stream *stream = arg;
    if (evbuffer_get_length(stream->unread) > 0 && !stream->output_broken)
        stream->output_broken =
            evbuffer_write(stream->unread, stream->out_fd) < 0 && errno != EAGAIN && errno != EINTR;
    if (stream->output_broken)
        evbuffer_drain(stream->unread, SIZE_MAX);
    size_t left = evbuffer_get_length(stream->unread);
    if (left == 0)
        watch_stop(&stream->writing);
    else if (!watch_running(&stream->writing))
        watch_start(&stream->writing, stream->out_fd, EV_WRITE, stream_flush, stream);

    bool behind = left > (stream->behind ? 0 : LIMIT_BACKLOG_BYTES);
    if (behind != stream->behind || stream->output_broken)
        timer_start(&stream->news, 0, tell_news, stream);
    stream->behind = behind;
    pace_input(stream);
    if (stream->on_closed)
        timer_start(&stream->flush_deadline, left ? LIMIT_FLUSH_MS : 0, finish_closing, stream);
}

void stream_open(struct stream *stream)
{
    AUTO_FD int poller = epoll_create1(EPOLL_CLOEXEC);
    stream->input_is_file =
        epoll_ctl(poller, EPOLL_CTL_ADD, stream->in_fd, &(struct epoll_event){0}) < 0 &&
        errno == EPERM;
    stream->unread = xcheck(evbuffer_new());
    pace_input(stream);
}

static void free_sent(const void *bytes, UNUSED size_t size, UNUSED void *arg)
{
    free((void *)bytes);
}

void stream_queue(struct evbuffer *queue, struct buf *bytes)
{
    if (bytes->size > 16 * KIB &&
        evbuffer_add_reference(queue, bytes->data, bytes->size, free_sent, NULL) == 0)
        bytes->data = NULL;
    else
        evbuffer_add(queue, buf_text(bytes), bytes->size);
    buf_free(bytes);
}

void stream_add(struct stream *stream, struct buf *bytes)
{
    stream_queue(stream->unread, bytes);
}

void stream_stop_reading(struct stream *stream)
{
    stream->input_ended = true;
    pace_input(stream);
}

void stream_close(struct stream *stream, loop_fn *fn)
{
    stream->on_closed = fn;
    stream->input_ended = true;
    stream_flush(stream);
}
