#include "supervisor/client.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <bsd/sys/queue.h>

#include "actors/runtime/file.h"
#include "proto/limits.h"

/* With this much unread, actors begin no more calls; with that much, no more requests are read. */
#define LIMIT_BACKLOG_BYTES (4 * MIB)
#define LIMIT_UNREAD_BYTES (16 * MIB)
#define LIMIT_FLUSH_MS 2000

struct chunk {
    STAILQ_ENTRY(chunk) link;
    struct buf bytes;
    size_t written;
};

static struct {
    struct client_events events;
    bool input_ended, input_is_file, output_broken, behind;
    int output_flags;
    struct watch reading, writing;
    struct timer reading_file, news, flush_deadline;
    STAILQ_HEAD(, chunk) outbox;
    size_t unread;
    loop_fn *on_closed;
} client = {.outbox = STAILQ_HEAD_INITIALIZER(client.outbox)};

static void on_readable(void *arg);

static void pace_input(void)
{
    if (client.input_ended || client.unread > LIMIT_UNREAD_BYTES) {
        watch_stop(&client.reading);
        timer_stop(&client.reading_file);
    } else if (client.input_is_file) {
        timer_start(&client.reading_file, 0, on_readable, NULL);
    } else if (!watch_running(&client.reading)) {
        watch_start(&client.reading, STDIN_FILENO, EV_READ, on_readable, NULL);
    }
}

static void on_readable(UNUSED void *arg)
{
    char bytes[16 * KIB];
    ssize_t got = read(STDIN_FILENO, bytes, sizeof(bytes));
    if (got > 0)
        client.events.input(bytes, (size_t)got);
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        client.events.gone();
    pace_input();
}

static void finish_closing(UNUSED void *arg)
{
    timer_stop(&client.flush_deadline);
    fcntl(STDOUT_FILENO, F_SETFL, client.output_flags);
    client.on_closed(NULL);
}

/* From the loop, since whoever sends may be in the middle of something. */
static void tell_news(UNUSED void *arg)
{
    if (client.output_broken)
        client.events.gone();
    client.events.backlog(client.behind);
}

/* False when the stream is full. A broken one takes all. */
static bool write_chunk(struct chunk *chunk)
{
    while (chunk->written < chunk->bytes.size && !client.output_broken) {
        ssize_t written = write(STDOUT_FILENO, chunk->bytes.data + chunk->written,
                                chunk->bytes.size - chunk->written);
        if (written < 0 && errno == EAGAIN)
            return false;
        client.output_broken = written < 0 && errno != EINTR;
        chunk->written += (size_t)MAX(written, 0);
    }
    return true;
}

static void flush(UNUSED void *arg)
{
    struct chunk *chunk;
    while ((chunk = STAILQ_FIRST(&client.outbox)) && write_chunk(chunk)) {
        STAILQ_REMOVE_HEAD(&client.outbox, link);
        client.unread -= chunk->bytes.capacity;
        buf_free(&chunk->bytes);
        free(chunk);
    }
    if (!chunk)
        watch_stop(&client.writing);
    else if (!watch_running(&client.writing))
        watch_start(&client.writing, STDOUT_FILENO, EV_WRITE, flush, NULL);

    bool behind = client.behind ? chunk != NULL : client.unread > LIMIT_BACKLOG_BYTES;
    if (behind != client.behind || client.output_broken)
        timer_start(&client.news, 0, tell_news, NULL);
    client.behind = behind;
    pace_input();
    if (client.on_closed)
        timer_start(&client.flush_deadline, chunk ? LIMIT_FLUSH_MS : 0, finish_closing, NULL);
}

static bool can_be_watched(int fd)
{
    AUTO_FD int poller = epoll_create1(EPOLL_CLOEXEC);
    return epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

void client_open(const struct client_events *events)
{
    client.events = *events;
    client.input_is_file = !can_be_watched(STDIN_FILENO);
    client.output_flags = fcntl(STDOUT_FILENO, F_GETFL);
    /* The flag would reach whoever shares a terminal with us, and a terminal keeps reading. */
    if (!isatty(STDOUT_FILENO))
        fd_set_nonblocking(STDOUT_FILENO);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)MIB); /* a screenshot then goes in one write */
    pace_input();
}

void client_send(struct buf *bytes)
{
    struct chunk *chunk = xalloc(sizeof(*chunk));
    chunk->bytes = *bytes;
    *bytes = (struct buf){0};
    client.unread += chunk->bytes.capacity;
    STAILQ_INSERT_TAIL(&client.outbox, chunk, link);
    flush(NULL);
}

bool client_is_behind(void)
{
    return client.behind;
}

void client_stop_reading(void)
{
    client.input_ended = true;
    pace_input();
}

void client_close(loop_fn *fn)
{
    client.on_closed = fn;
    flush(NULL);
}
