/* /ports/COMPUTER/PORT/PATH: one request to a forwarded port of the owner's computer, less its
 * token. If that answers 101, as to a WebSocket, bytes then pass both ways. With "Upgrade: tcp"
 * they do so at once, for what does not speak HTTP. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <strings.h>

#include <event2/bufferevent.h>

#include "proto/text.h"
#include "supervisor/fleet/lease.h"
#include "supervisor/fleet/router.h"
#include "supervisor/front/http/reply_head.h"
#include "supervisor/front/http/routes.h"
#include "supervisor/front/stream.h"

#define WINDOW_BYTES (256 * KIB) /* that may wait in each direction */
#define LIMIT_LAST_BYTES_S 5

struct relay {
    struct connection *connection;
    struct bufferevent *port;
    struct owner *owner;
    char *computer_id;
    bool raw, answering, tunnel, body_ended;
};

static void free_relay(struct relay *relay)
{
    bufferevent_free(relay->port);
    free(relay->computer_id);
    free(relay);
}

static void renew_lease(const struct relay *relay)
{
    struct computer *computer = router_find(relay->owner, relay->computer_id);
    if (computer)
        lease_renew(computer);
}

static void pace_client(const struct relay *relay)
{
    connection_take_input(relay->connection,
                          evbuffer_get_length(bufferevent_get_output(relay->port)) < WINDOW_BYTES);
}

static void on_client_input(void *arg)
{
    struct relay *relay = arg;
    struct http_request *request = connection_request(relay->connection);
    struct evbuffer *out = bufferevent_get_output(relay->port);
    bool framed = request->chunked && !relay->tunnel && request->body.size > 0;
    if (framed)
        evbuffer_add_printf(out, "%zx\r\n", request->body.size);
    stream_queue(out, &request->body);
    if (framed)
        evbuffer_add_printf(out, "\r\n");
    if (request->chunked && request->whole && !relay->body_ended)
        evbuffer_add_printf(out, "0\r\n\r\n");
    relay->body_ended = request->whole;
    renew_lease(relay);
    pace_client(relay);
}

static void on_client_ready(void *arg)
{
    bufferevent_enable(((struct relay *)arg)->port, EV_READ);
}

static void on_last_bytes_sent(UNUSED struct bufferevent *port, void *relay)
{
    free_relay(relay);
}

static void on_last_bytes_lost(UNUSED struct bufferevent *port, UNUSED short what, void *relay)
{
    free_relay(relay);
}

static void on_client_gone(void *arg)
{
    struct relay *relay = arg;
    if (!relay->tunnel || evbuffer_get_length(bufferevent_get_output(relay->port)) == 0) {
        free_relay(relay);
        return;
    }
    bufferevent_disable(relay->port, EV_READ);
    bufferevent_setcb(relay->port, NULL, on_last_bytes_sent, on_last_bytes_lost, relay);
    bufferevent_set_timeouts(relay->port, NULL, &(struct timeval){.tv_sec = LIMIT_LAST_BYTES_S});
}

static void fail(struct relay *relay, const char *why)
{
    connection_refuse(relay->connection, HTTP_STATUS_BAD_GATEWAY, "%s", why);
    free_relay(relay);
}

static void begin_answer(struct relay *relay, int status, struct buf *head)
{
    relay->answering = true;
    relay->tunnel = status == HTTP_STATUS_SWITCHING_PROTOCOLS;
    connection_begin_raw(relay->connection, status, relay->tunnel);
    connection_send(relay->connection, head, 1);
}

/* False if the relay has ended. Interim answers, such as 100, are dropped. */
static bool take_heads(struct relay *relay, struct evbuffer *in)
{
    const struct http_request *request = connection_request(relay->connection);
    while (!relay->answering) {
        ssize_t end = evbuffer_search(in, "\r\n\r\n", 4, NULL).pos;
        if (end < 0 && evbuffer_get_length(in) <= LIMIT_REPLY_HEAD_BYTES)
            return true;
        AUTO_BUF struct buf head = {0};
        int status = end < 0 ? 0
                             : reply_head_rewrite((const char *)evbuffer_pullup(in, end + 4),
                                                  (size_t)end + 4, &head);
        if (!status || (status == HTTP_STATUS_SWITCHING_PROTOCOLS &&
                        !(request->asks_upgrade && request->whole))) {
            fail(relay, "What listens on that port did not answer in HTTP. For another protocol, "
                        "send \"Connection: Upgrade\" and \"Upgrade: tcp\".");
            return false;
        }
        evbuffer_drain(in, (size_t)end + 4);
        if (status >= HTTP_STATUS_OK || status == HTTP_STATUS_SWITCHING_PROTOCOLS)
            begin_answer(relay, status, &head);
    }
    return true;
}

static void on_port_input(struct bufferevent *port, void *arg)
{
    struct relay *relay = arg;
    struct evbuffer *in = bufferevent_get_input(port);
    if (!take_heads(relay, in) || !relay->answering)
        return;
    struct buf bytes = {0};
    size_t size = evbuffer_get_length(in);
    buf_commit(&bytes, (size_t)evbuffer_remove(in, buf_reserve(&bytes, size), size));
    connection_send(relay->connection, &bytes, 1);
    if (connection_backlog(relay->connection) >= WINDOW_BYTES)
        bufferevent_disable(port, EV_READ);
}

static void on_port_ready(UNUSED struct bufferevent *port, void *relay)
{
    pace_client(relay);
}

static void on_port_event(struct bufferevent *port, short what, void *arg)
{
    struct relay *relay = arg;
    if (what & BEV_EVENT_CONNECTED) {
        setsockopt(bufferevent_getfd(port), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        AUTO_BUF struct buf head = {0};
        buf_add_text(
            &head,
            "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n");
        if (relay->raw)
            begin_answer(relay, HTTP_STATUS_SWITCHING_PROTOCOLS, &head);
    } else if (relay->answering && (what & BEV_EVENT_EOF)) {
        connection_end(relay->connection);
        free_relay(relay);
    } else {
        fail(relay, "Nothing in the computer answered on that port.");
    }
}

static bool is_for_us_alone(const char *name)
{
    return http_is_hop_header(name) || strcasecmp(name, "Authorization") == 0 ||
           strcasecmp(name, "Host") == 0 || strcasecmp(name, "Origin") == 0;
}

/* To the program it comes from its own host, which is what those that guard against browsers ask.
 */
static void send_head(const struct relay *relay, long port, const char *target)
{
    const struct http_request *request = connection_request(relay->connection);
    struct evbuffer *out = bufferevent_get_output(relay->port);
    evbuffer_add_printf(out, "%s %s%s HTTP/1.%d\r\nHost: 127.0.0.1:%ld\r\n", request->method,
                        *target == '/' ? "" : "/", target, !request->is_1_0, port);
    for (size_t i = 0; i < request->headers.count; i += 2)
        if (!is_for_us_alone(request->headers.items[i]))
            evbuffer_add_printf(out, "%s: %s\r\n", request->headers.items[i],
                                request->headers.items[i + 1]);
    const char *upgrade = request->asks_upgrade ? http_request_header(request, "Upgrade") : NULL;
    if (upgrade)
        evbuffer_add_printf(out, "Connection: Upgrade\r\nUpgrade: %s\r\n\r\n", upgrade);
    else
        evbuffer_add_printf(out, "Connection: close\r\n\r\n");
}

void serve_port(const struct visit *visit)
{
    struct owner *owner = &visit->bearer.account->owner;
    AUTO_FREE char *id = xstrndup(visit->rest, strcspn(visit->rest, "/"));
    const char *number = visit->rest + strlen(id) + (visit->rest[strlen(id)] == '/');
    AUTO_FREE char *digits = xstrndup(number, strcspn(number, "/?"));
    const struct computer *computer = router_find(owner, id);
    int host_port = computer ? computer_forwarded_port(computer, digits) : 0;
    if (!host_port) {
        connection_refuse(visit->connection, HTTP_STATUS_NOT_FOUND,
                          "This token has no computer of that id with that port. Name the port in "
                          "the start's ports.");
        return;
    }
    const struct http_request *request = connection_request(visit->connection);
    struct relay *relay = xalloc(sizeof(*relay));
    *relay = (struct relay){visit->connection,
                            xcheck(bufferevent_socket_new(
                                loop_base(), -1, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS)),
                            owner, TAKE(id),
                            .raw = request->asks_upgrade && request->whole &&
                                   text_is(http_request_header(request, "Upgrade"), "tcp")};
    if (!relay->raw)
        send_head(relay, strtol(digits, NULL, 10), number + strlen(digits));
    bufferevent_setcb(relay->port, on_port_input, on_port_ready, on_port_event, relay);
    bufferevent_enable(relay->port, EV_READ | EV_WRITE);
    connection_attach(visit->connection,
                      (struct responder){relay, on_client_input, on_client_gone, on_client_ready});
    struct sockaddr_in address = {AF_INET, htons((uint16_t)host_port), {htonl(INADDR_LOOPBACK)}};
    if (bufferevent_socket_connect(relay->port, (struct sockaddr *)&address, sizeof(address)) < 0)
        fail(relay, "The server cannot reach that port.");
}
