/* Requests over a Unix socket. libcurl could carry them, but its many libraries would add to each
 * computer's start and memory. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include <bsd/sys/queue.h>
#include <http_parser.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/http/carrier.h"
#include "actors/runtime/link/socket.h"
#include "proto/limits.h"
#include "proto/text.h"

#define KEPT_CONNECTIONS 8
#define READ_BYTES (128 * KIB)
#define FULL_BACKLOG_PAUSE_MS 5
#define LONGEST_HEADER_BYTES (80 * KIB)

struct exchange {
    struct fetch base;
    LIST_ENTRY(exchange) link;
    char *path;
    int fd;
    struct buf request, name, value;
    size_t written;
    struct watch reading, writing;
    struct timer later;
    http_parser parser;
    bool in_value, heard, is_whole, may_keep;
};

static LIST_HEAD(, exchange) exchanges;

static struct {
    char *path;
    int fds[KEPT_CONNECTIONS];
    size_t count;
} idle;

static void drop_idle(void)
{
    while (idle.count > 0)
        fd_close(&idle.fds[--idle.count]);
}

/* One that has anything to say, such as its end, is of no more use. */
static int take_idle(const char *path)
{
    if (!text_is(idle.path, path)) {
        drop_idle();
        free(idle.path);
        idle.path = xstrdup(path);
    }
    while (idle.count > 0) {
        AUTO_FD int fd = idle.fds[--idle.count];
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 0)
            return fd_take(&fd);
    }
    return -1;
}

static void end_header(struct exchange *exchange)
{
    if (exchange->in_value)
        fetch_take_header(&exchange->base, buf_text(&exchange->name), buf_text(&exchange->value));
    buf_truncate(&exchange->name, 0);
    buf_truncate(&exchange->value, 0);
    exchange->in_value = false;
}

static int on_name(http_parser *parser, const char *bytes, size_t size)
{
    struct exchange *exchange = parser->data;
    if (exchange->in_value)
        end_header(exchange);
    buf_add(&exchange->name, bytes, size);
    return exchange->name.size > LONGEST_HEADER_BYTES;
}

static int on_value(http_parser *parser, const char *bytes, size_t size)
{
    struct exchange *exchange = parser->data;
    exchange->in_value = true;
    buf_add(&exchange->value, bytes, size);
    return exchange->value.size > LONGEST_HEADER_BYTES;
}

static int on_head(http_parser *parser)
{
    struct exchange *exchange = parser->data;
    end_header(exchange);
    if (parser->content_length <= exchange->base.limit)
        buf_reserve(&exchange->base.result.body, parser->content_length);
    return 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t size)
{
    return !fetch_take_body(parser->data, bytes, size);
}

static int on_end(http_parser *parser)
{
    struct exchange *exchange = parser->data;
    exchange->is_whole = true;
    http_parser_pause(parser, true);
    return 0;
}

static void on_readable(void *arg)
{
    static const http_parser_settings settings = {.on_header_field = on_name,
                                                  .on_header_value = on_value,
                                                  .on_headers_complete = on_head,
                                                  .on_body = on_body,
                                                  .on_message_complete = on_end};
    static char bytes[READ_BYTES];
    struct exchange *exchange = arg;
    http_parser *parser = &exchange->parser;
    ssize_t got = read(exchange->fd, bytes, sizeof(bytes));
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    exchange->heard |= got > 0;
    /* An answer with no length ends with its connection, unless that broke. */
    size_t parsed = got >= 0 ? http_parser_execute(parser, &settings, bytes, (size_t)got) : 0;
    if (exchange->is_whole && parser->status_code >= 200) {
        exchange->may_keep = got > 0 && parsed == (size_t)got && http_should_keep_alive(parser) &&
                             exchange->written == exchange->request.size;
        fetch_succeed(&exchange->base, (int)parser->status_code);
    } else if (got <= 0) {
        fetch_fail(&exchange->base,
                   exchange->heard ? "it hung up in the middle of its answer" : FETCH_HUNG_UP);
    } else if (parser->http_errno != HPE_OK) {
        fetch_fail(&exchange->base, "its answer is not HTTP");
    }
}

/* After a failure, the reader finds the server's last words or its end. */
static void on_writable(void *arg)
{
    struct exchange *exchange = arg;
    ssize_t put = send(exchange->fd, exchange->request.data + exchange->written,
                       exchange->request.size - exchange->written, MSG_NOSIGNAL);
    bool failed = put < 0 && errno != EAGAIN && errno != EINTR;
    exchange->written += (size_t)MAX(put, 0);
    exchange->base.result.sent |= put > 0;
    if (failed || exchange->written == exchange->request.size)
        watch_stop(&exchange->writing);
    else if (!watch_running(&exchange->writing))
        watch_start(&exchange->writing, exchange->fd, EV_WRITE, on_writable, exchange);
    if (failed)
        shutdown(exchange->fd, SHUT_RDWR);
}

static void set_out(void *arg)
{
    struct exchange *exchange = arg;
    exchange->fd = take_idle(exchange->path);
    if (exchange->fd < 0)
        exchange->fd = socket_connect_unix(exchange->path, SOCK_NONBLOCK);
    if (exchange->fd >= 0) {
        watch_start(&exchange->reading, exchange->fd, EV_READ, on_readable, exchange);
        on_writable(exchange);
    } else if (errno == EAGAIN) {
        timer_start(&exchange->later, FULL_BACKLOG_PAUSE_MS, set_out, exchange);
    } else {
        AUTO_FREE char *cause = xformat("it takes no connection (%s)", strerror(errno));
        fetch_fail(&exchange->base, cause);
    }
}

static void write_request(struct buf *out, const struct fetch_spec *spec)
{
    const char *host = strstr(spec->url, "://") + strlen("://"), *target = strchrnul(host, '/');
    buf_format(out, "%s ", spec->verb);
    for (const char *at = *target ? target : "/"; *at; at++)
        if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~')
            buf_format(out, "%%%02X", (unsigned char)*at);
        else
            buf_add(out, at, 1);
    buf_format(out, " HTTP/1.1\r\nHost: %.*s\r\n", (int)(target - host), host);
    for (const char *const *line = spec->headers; *line; line++)
        buf_format(out, "%s\r\n", *line);
    if (spec->body)
        buf_format(out, "Content-Length: %zu\r\n", strlen(spec->body));
    buf_add_text(out, "\r\n");
    buf_add_text(out, spec->body ? spec->body : "");
}

static struct fetch *start(const struct fetch_spec *spec)
{
    struct exchange *exchange = xalloc(sizeof(*exchange));
    LIST_INSERT_HEAD(&exchanges, exchange, link);
    exchange->path = xstrdup(spec->socket_path);
    exchange->fd = -1;
    http_parser_init(&exchange->parser, HTTP_RESPONSE);
    exchange->parser.data = exchange;
    write_request(&exchange->request, spec);
    timer_start(&exchange->later, 0, set_out, exchange);
    return &exchange->base;
}

static void release(struct fetch *fetch)
{
    struct exchange *exchange = (struct exchange *)fetch;
    LIST_REMOVE(exchange, link);
    watch_stop(&exchange->reading);
    watch_stop(&exchange->writing);
    timer_stop(&exchange->later);
    if (exchange->may_keep && idle.count < KEPT_CONNECTIONS && text_is(idle.path, exchange->path))
        idle.fds[idle.count++] = fd_take(&exchange->fd);
    fd_close(&exchange->fd);
    buf_free(&exchange->request);
    buf_free(&exchange->name);
    buf_free(&exchange->value);
    free(exchange->path);
}

static void hang_up(void)
{
    struct exchange *exchange;
    drop_idle();
    LIST_FOREACH (exchange, &exchanges, link)
        shutdown(exchange->fd, SHUT_RDWR);
}

const struct carrier unix_carrier = {start, release, hang_up};
