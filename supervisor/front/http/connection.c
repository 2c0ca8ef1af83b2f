#include "supervisor/front/http/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <event2/bufferevent.h>
#include <event2/listener.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"
#include "supervisor/front/http/tls.h"
#include "supervisor/front/stream.h"

#define LIMIT_HEAD_MS 10000
#define LIMIT_IDLE_MS 120000
#define LIMIT_STALL_MS 30000 /* of an answer of which nothing is read */
#define LIMIT_LINGER_MS 5000

/* A body must come at least this fast. */
#define BODY_TICK_MS 10000
#define BODY_TICK_BYTES (16 * KIB)

#define LIMIT_UNREAD_ANSWER_BYTES (256 * MIB) /* of a party */
#define LIMIT_PIPELINED_BYTES (64 * KIB)
#define SMALL_ANSWER_BYTES (64 * KIB)

#define PROBE_AFTER_S 30
#define PROBE_EVERY_S 10
#define PROBES 3
#define ACCEPT_PAUSE_MS 100

enum phase {
    PHASE_WAITING, /* for a request's head */
    PHASE_SERVING,
    PHASE_FLUSHING,  /* its answer has ended, but has not all left */
    PHASE_LINGERING, /* closing with input unread would destroy the answer on its way */
    PHASE_DOOMED,    /* it goes in the loop's next turn */
};

struct connection {
    TAILQ_ENTRY(connection) link;
    struct party *party;
    struct bufferevent *socket;
    enum phase phase;
    struct timer deadline, stall;
    uint64_t queued_bytes, left_at_last_look;

    struct http_request request;
    struct responder responder;
    size_t tick_bytes;
    bool paused, was_paused, invited;

    struct buf headers;
    bool begun, chunked, bodiless, tunnel, closing;
};

static struct {
    connection_fn *serve;
    struct evconnlistener *listener;
    struct timer accept_pause;
    struct party strangers;
    struct connection_census census;
} server = {.strangers.limit = LIMIT_STRANGERS};

const struct connection_census *connections_count(void)
{
    return &server.census;
}

struct http_request *connection_request(struct connection *connection)
{
    return &connection->request;
}

size_t connection_backlog(const struct connection *connection)
{
    return evbuffer_get_length(bufferevent_get_output(connection->socket));
}

static void enter(struct connection *connection, enum phase phase)
{
    server.census.busy -= connection->phase == PHASE_SERVING || connection->phase == PHASE_FLUSHING;
    server.census.busy += phase == PHASE_SERVING || phase == PHASE_FLUSHING;
    connection->phase = phase;
    timer_stop(&connection->deadline);
}

/* To the end of that party's list; or with NULL out of any. */
static void move(struct connection *connection, struct party *party)
{
    if (connection->party) {
        TAILQ_REMOVE(&connection->party->connections, connection, link);
        connection->party->count--;
    }
    connection->party = party;
    if (!party)
        return;
    if (party->count++ == 0)
        TAILQ_INIT(&party->connections);
    TAILQ_INSERT_TAIL(&party->connections, connection, link);
}

static void dismiss_responder(struct connection *connection)
{
    struct responder responder = connection->responder;
    connection->responder = (struct responder){0};
    if (responder.on_gone)
        responder.on_gone(responder.arg);
}

static void destroy(void *arg)
{
    AUTO_FREE struct connection *connection = arg;
    dismiss_responder(connection);
    timer_stop(&connection->stall);
    bufferevent_free(connection->socket);
    http_request_free(&connection->request);
    buf_free(&connection->headers);
    server.census.open--;
}

/* Whoever answers may be in the middle of something, so nobody is told here. */
static void doom(void *arg)
{
    struct connection *connection = arg;
    enter(connection, PHASE_DOOMED);
    move(connection, NULL);
    bufferevent_disable(connection->socket, EV_READ | EV_WRITE);
    timer_start(&connection->deadline, 0, destroy, connection);
}

void connection_break(struct connection *connection)
{
    setsockopt(bufferevent_getfd(connection->socket), SOL_SOCKET, SO_LINGER,
               &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    connection->responder = (struct responder){0};
    doom(connection);
}

static void look_for_stall(void *arg)
{
    struct connection *connection = arg;
    size_t backlog = connection_backlog(connection);
    uint64_t left = connection->queued_bytes - backlog;
    if (backlog > 0 && left == connection->left_at_last_look)
        doom(connection);
    else if (backlog > 0)
        timer_start(&connection->stall, LIMIT_STALL_MS, look_for_stall, connection);
    connection->left_at_last_look = left;
}

static void queue(struct connection *connection, struct buf *bytes)
{
    if (!timer_running(&connection->stall)) {
        connection->left_at_last_look = connection->queued_bytes - connection_backlog(connection);
        timer_start(&connection->stall, LIMIT_STALL_MS, look_for_stall, connection);
    }
    connection->queued_bytes += bytes->size;
    stream_queue(bufferevent_get_output(connection->socket), bytes);
}

PRINTF(2, 3) static void queue_text(struct connection *connection, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    struct buf bytes = {0};
    buf_add_text(&bytes, text);
    queue(connection, &bytes);
}

/* Those who have left their answers unread for longest are dropped. */
static void bound_unread_answers(const struct party *party)
{
    size_t total = 0;
    struct connection *each, *next;
    TAILQ_FOREACH (each, &party->connections, link)
        total += connection_backlog(each);
    TAILQ_FOREACH_SAFE (each, &party->connections, link, next) {
        if (total <= LIMIT_UNREAD_ANSWER_BYTES || !next)
            break;
        total -= connection_backlog(each);
        if (connection_backlog(each) > 0)
            doom(each);
    }
}

void connection_add_header(struct connection *connection, const char *name, const char *value)
{
    buf_format(&connection->headers, "%s: %s\r\n", name, value);
}

void connection_begin(struct connection *connection, int status, const char *type, int64_t length)
{
    const struct http_request *request = &connection->request;
    connection->begun = true;
    connection->closing = !request->whole || !request->keeps_alive;
    connection->bodiless = text_is(request->method, "HEAD");
    connection->chunked = length == LENGTH_UNKNOWN && !request->is_1_0 && !connection->bodiless;
    if (type)
        connection_add_header(connection, "Content-Type", type);
    if (length != LENGTH_UNKNOWN)
        buf_format(&connection->headers, "Content-Length: %lld\r\n", (long long)length);
    if (connection->chunked)
        connection_add_header(connection, "Transfer-Encoding", "chunked");
    if (connection->closing)
        connection_add_header(connection, "Connection", "close");
    queue_text(connection, "HTTP/1.1 %d %s\r\nCache-Control: no-store\r\n%s\r\n", status,
               http_status_str(status), buf_text(&connection->headers));
    buf_free(&connection->headers);
    server.census.answers[status]++;
}

static void advance(void *arg);

void connection_begin_raw(struct connection *connection, int status, bool both_ways)
{
    connection->begun = connection->closing = true;
    connection->tunnel = both_ways;
    server.census.answers[status]++;
    if (both_ways && connection->phase == PHASE_SERVING)
        timer_start(&connection->deadline, 0, advance, connection); /* some may have come already */
}

void connection_send(struct connection *connection, struct buf *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    bool framed = connection->chunked && size > 0;
    if (framed)
        queue_text(connection, "%zx\r\n", size);
    for (size_t i = 0; i < count; buf_free(&parts[i++]))
        if (!connection->bodiless)
            queue(connection, &parts[i]);
    if (framed)
        queue_text(connection, "\r\n");
    if (size > SMALL_ANSWER_BYTES && connection->party) {
        move(connection, connection->party);
        bound_unread_answers(connection->party);
    }
}

static void pace_input(struct connection *connection)
{
    bool wanted =
        !connection->paused && connection->phase != PHASE_DOOMED &&
        evbuffer_get_length(bufferevent_get_input(connection->socket)) < LIMIT_PIPELINED_BYTES;
    if (wanted != ((bufferevent_get_enabled(connection->socket) & EV_READ) != 0))
        (wanted ? bufferevent_enable : bufferevent_disable)(connection->socket, EV_READ);
}

static void await_request(struct connection *connection)
{
    enter(connection, PHASE_WAITING);
    http_request_free(&connection->request);
    connection->begun = connection->chunked = connection->invited = false;
    timer_start(&connection->deadline, LIMIT_IDLE_MS, doom, connection);
    advance(connection);
}

static void on_flushed(void *arg)
{
    struct connection *connection = arg;
    timer_stop(&connection->stall);
    if (connection->phase == PHASE_SERVING && connection->responder.on_sent) {
        connection->responder.on_sent(connection->responder.arg);
    } else if (connection->phase == PHASE_FLUSHING && connection->closing) {
        enter(connection, PHASE_LINGERING);
        tls_end_output(connection->socket);
        shutdown(bufferevent_getfd(connection->socket), SHUT_WR);
        timer_start(&connection->deadline, LIMIT_LINGER_MS, doom, connection);
        advance(connection);
    } else if (connection->phase == PHASE_FLUSHING) {
        await_request(connection);
    }
}

void connection_end(struct connection *connection)
{
    connection->responder = (struct responder){0};
    if (connection->phase == PHASE_DOOMED)
        return;
    if (connection->chunked)
        queue_text(connection, "0\r\n\r\n");
    enter(connection, PHASE_FLUSHING);
    buf_free(&connection->request.body);
    connection->paused = false;
    pace_input(connection);
    if (connection_backlog(connection) == 0)
        timer_start(&connection->deadline, 0, on_flushed, connection);
}

void connection_reply(struct connection *connection, int status, const char *type,
                      struct buf *parts, size_t count)
{
    int64_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += (int64_t)parts[i].size;
    connection_begin(connection, status, type, length);
    connection_send(connection, parts, count);
    connection_end(connection);
}

void connection_reply_json(struct connection *connection, int status, json_t *body)
{
    struct buf text = {0};
    json_write_line(&text, body);
    json_decref(body);
    connection_reply(connection, status, "application/json", &text, 1);
}

void connection_refuse(struct connection *connection, int status, const char *format, ...)
{
    if (connection->begun) {
        connection_break(connection);
        return;
    }
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvformat(format, args);
    va_end(args);
    if (status == HTTP_STATUS_TOO_MANY_REQUESTS || status == HTTP_STATUS_SERVICE_UNAVAILABLE)
        connection_add_header(connection, "Retry-After", "1");
    connection_reply_json(connection, status,
                          JSON_OBJECT({"error", JSON_OBJECT({"code", json_integer(status)},
                                                            {"message", json_text(message)})}));
}

static void on_head_late(void *connection)
{
    connection_refuse(connection, HTTP_STATUS_REQUEST_TIMEOUT,
                      "The request's head did not come within %d s.", LIMIT_HEAD_MS / 1000);
}

static void on_body_tick(void *arg)
{
    struct connection *connection = arg;
    if (connection->tick_bytes < BODY_TICK_BYTES && !connection->was_paused) {
        dismiss_responder(connection);
        connection_refuse(connection, HTTP_STATUS_REQUEST_TIMEOUT,
                          "The request's body came more slowly than %zu KiB in %d s.",
                          BODY_TICK_BYTES / KIB, BODY_TICK_MS / 1000);
        return;
    }
    connection->tick_bytes = 0;
    connection->was_paused = connection->paused;
    timer_start(&connection->deadline, BODY_TICK_MS, on_body_tick, connection);
}

static void begin_serving(struct connection *connection)
{
    enter(connection, PHASE_SERVING);
    connection->tick_bytes = 0;
    connection->was_paused = false;
    if (!connection->request.whole)
        timer_start(&connection->deadline, BODY_TICK_MS, on_body_tick, connection);
    server.serve(connection);
}

static void feed(struct connection *connection, struct evbuffer *input)
{
    struct http_request *request = &connection->request;
    if (!request->begun)
        timer_start(&connection->deadline, LIMIT_HEAD_MS, on_head_late, connection);
    size_t size = MAX(evbuffer_get_contiguous_space(input), 1);
    size_t used =
        http_request_feed(request, (const char *)evbuffer_pullup(input, (ssize_t)size), size);
    evbuffer_drain(input, used);
    connection->tick_bytes += used;
    if (request->refusal) {
        dismiss_responder(connection);
        connection_refuse(connection, request->refusal,
                          "This is not a request that can be served: %s.", request->why);
        return;
    }
    if (request->whole)
        timer_stop(&connection->deadline);
    if (connection->phase == PHASE_WAITING && request->has_head)
        begin_serving(connection);
    if (connection->responder.on_input)
        connection->responder.on_input(connection->responder.arg);
}

static void advance(void *arg)
{
    struct connection *connection = arg;
    struct evbuffer *input = bufferevent_get_input(connection->socket);
    struct buf *body = &connection->request.body;
    for (size_t size; (size = evbuffer_get_length(input)) > 0;) {
        bool serving = connection->phase == PHASE_SERVING;
        if (serving && connection->tunnel) {
            buf_commit(body, (size_t)evbuffer_remove(input, buf_reserve(body, size), size));
            connection->responder.on_input(connection->responder.arg);
        } else if (connection->phase == PHASE_WAITING || (serving && !connection->request.whole)) {
            feed(connection, input);
        } else if (!serving && connection->closing) {
            evbuffer_drain(input, size);
        } else {
            break;
        }
    }
    pace_input(connection);
}

void connection_attach(struct connection *connection, struct responder responder)
{
    connection->responder = responder;
    connection->paused = connection->was_paused = true;
}

void connection_take_input(struct connection *connection, bool take)
{
    const char *expectation =
        connection->invited ? NULL : http_request_header(&connection->request, "Expect");
    if (take && expectation && !connection->request.whole && !connection->begun &&
        strcasecmp(expectation, "100-continue") == 0)
        queue_text(connection, "HTTP/1.1 100 Continue\r\n\r\n");
    if (take && !connection->invited && !connection->request.whole &&
        connection->phase == PHASE_SERVING) {
        connection->was_paused = false;
        timer_start(&connection->deadline, BODY_TICK_MS, on_body_tick, connection);
    }
    connection->invited |= take;
    connection->paused = !take;
    connection->was_paused |= !take;
    pace_input(connection);
}

static struct connection *find_idle(const struct party *party)
{
    struct connection *each;
    TAILQ_FOREACH (each, &party->connections, link)
        if ((each->phase == PHASE_WAITING && !each->request.begun) ||
            each->phase == PHASE_LINGERING)
            break;
    return each;
}

bool connection_join(struct connection *connection, struct party *party)
{
    if (connection->party != party && party->count >= party->limit) {
        struct connection *idle = find_idle(party);
        if (!idle) {
            connection_refuse(connection, HTTP_STATUS_TOO_MANY_REQUESTS,
                              "This token has %zu requests open, which is its limit. Wait for "
                              "their answers, or raise CARREL_OWNER_CONNECTIONS.",
                              party->limit);
            return false;
        }
        doom(idle);
    }
    move(connection, party);
    return true;
}

static void on_readable(UNUSED struct bufferevent *socket, void *connection)
{
    advance(connection);
}

static void on_written(UNUSED struct bufferevent *socket, void *connection)
{
    if (connection_backlog(connection) == 0)
        on_flushed(connection);
}

static void on_event(UNUSED struct bufferevent *socket, short what, void *connection)
{
    if (what & (BEV_EVENT_EOF | BEV_EVENT_ERROR))
        doom(connection);
}

/* The oldest gives way, so that strangers who only sit there cannot shut out one who has a token.
 */
static void make_room_for_stranger(void)
{
    static const char farewell[] = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: "
                                   "1\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
    if (server.strangers.count < server.strangers.limit)
        return;
    struct connection *oldest = TAILQ_FIRST(&server.strangers.connections);
    if (oldest->phase == PHASE_WAITING && !tls_is_on()) {
        send(bufferevent_getfd(oldest->socket), farewell, strlen(farewell), MSG_DONTWAIT);
        server.census.answers[HTTP_STATUS_SERVICE_UNAVAILABLE]++;
    }
    doom(oldest);
}

/* Without probes, a client whose host has vanished would be waited for until its call had ended. */
static void probe_when_silent(int fd)
{
    static const int options[][3] = {
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, PROBE_AFTER_S},
        {IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_S},
        {IPPROTO_TCP, TCP_USER_TIMEOUT, (PROBE_AFTER_S + PROBES * PROBE_EVERY_S) * 1000},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        setsockopt(fd, options[i][0], options[i][1], &options[i][2], sizeof(int));
}

static void on_accept(UNUSED struct evconnlistener *listener, evutil_socket_t fd,
                      UNUSED struct sockaddr *peer, UNUSED int size, UNUSED void *arg)
{
    make_room_for_stranger();
    probe_when_silent(fd);
    struct connection *connection = xalloc(sizeof(*connection));
    connection->socket = tls_accept(fd);
    move(connection, &server.strangers);
    server.census.open++;
    bufferevent_set_max_single_write(connection->socket, 4 * MIB); /* a screenshot in one turn */
    bufferevent_setcb(connection->socket, on_readable, on_written, on_event, connection);
    bufferevent_enable(connection->socket, EV_READ | EV_WRITE);
    timer_start(&connection->deadline, LIMIT_HEAD_MS, doom, connection);
}

static void resume_accepting(UNUSED void *arg)
{
    evconnlistener_enable(server.listener);
}

/* Or the loop would spin while we are out of descriptors. */
static void on_accept_failed(UNUSED struct evconnlistener *listener, UNUSED void *arg)
{
    evconnlistener_disable(server.listener);
    timer_start(&server.accept_pause, ACCEPT_PAUSE_MS, resume_accepting, NULL);
}

void connections_listen(int listen_fd, connection_fn *fn)
{
    server.serve = fn;
    fd_set_nonblocking(listen_fd);
    server.listener = xcheck(
        evconnlistener_new(loop_base(), on_accept, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, listen_fd));
    evconnlistener_set_error_cb(server.listener, on_accept_failed);
}
