#include "actors/runtime/http/http_server.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include <bsd/sys/queue.h>
#include <event2/bufferevent.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"

#define LIMIT_HEADER_BYTES (16 * KIB)

struct server {
    http_handler_fn *handler;
    void *arg;
    struct evhttp *http;
    struct server *next;
};

struct exchange {
    struct evhttp_request *request;
    struct watch hangup;
    loop_fn *on_hangup;
    void *arg;
};

static const struct {
    enum evhttp_cmd_type type;
    const char *name;
} verbs[] = {
    {EVHTTP_REQ_GET, "GET"},         {EVHTTP_REQ_POST, "POST"},     {EVHTTP_REQ_PUT, "PUT"},
    {EVHTTP_REQ_HEAD, "HEAD"},       {EVHTTP_REQ_DELETE, "DELETE"}, {EVHTTP_REQ_PATCH, "PATCH"},
    {EVHTTP_REQ_OPTIONS, "OPTIONS"},
};

static struct server *servers;

static void on_request(struct evhttp_request *request, void *arg)
{
    const struct server *server = arg;
    struct exchange *exchange = xalloc(sizeof(*exchange));
    exchange->request = request;
    server->handler(server->arg, exchange);
}

/* libevent writes 16 KiB a turn unless told otherwise, which would slow every screenshot. */
static struct bufferevent *new_connection(struct event_base *base, UNUSED void *arg)
{
    struct bufferevent *connection = xcheck(bufferevent_socket_new(base, -1, 0));
    bufferevent_set_max_single_write(connection, 4 * MIB);
    return connection;
}

void http_serve(int listen_fd, size_t body_limit, http_handler_fn *handler, void *arg)
{
    struct server *server = xalloc(sizeof(*server));
    *server = (struct server){handler, arg, xcheck(evhttp_new(loop_base())), servers};
    servers = server;

    uint16_t allowed = 0;
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        allowed |= verbs[i].type;
    evhttp_set_allowed_methods(server->http, allowed);
    evhttp_set_max_headers_size(server->http, LIMIT_HEADER_BYTES);
    evhttp_set_max_body_size(server->http, (ssize_t)body_limit);
    evhttp_set_default_content_type(server->http, NULL);
    evhttp_set_bevcb(server->http, new_connection, NULL);
    evhttp_set_gencb(server->http, on_request, server);

    fd_set_nonblocking(listen_fd);
    evhttp_bind_listener(
        server->http,
        xcheck(evconnlistener_new(loop_base(), NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, listen_fd)));
}

const char *exchange_verb(const struct exchange *exchange)
{
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (verbs[i].type == evhttp_request_get_command(exchange->request))
            return verbs[i].name;
    return "";
}

const char *exchange_path(const struct exchange *exchange)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(exchange->request));
    return path ? path : "";
}

const char *exchange_query(const struct exchange *exchange)
{
    return evhttp_uri_get_query(evhttp_request_get_evhttp_uri(exchange->request));
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(exchange->request), name);
}

const char *exchange_body(struct exchange *exchange, size_t *size)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(exchange->request);
    *size = evbuffer_get_length(body);
    return *size ? (const char *)evbuffer_pullup(body, -1) : "";
}

json_t *exchange_parameters(const struct exchange *exchange)
{
    json_t *parameters = json_object();
    const char *query = exchange_query(exchange);
    struct evkeyvalq pairs;
    if (!query || evhttp_parse_query_str(query, &pairs) < 0)
        return parameters;
    const struct evkeyval *pair;
    TAILQ_FOREACH (pair, &pairs, next)
        JSON_PUT(parameters, {pair->key, json_text(pair->value)});
    evhttp_clear_headers(&pairs);
    return parameters;
}

static void on_readable(void *arg)
{
    struct exchange *exchange = arg;
    char byte;
    bool pipelined = recv(event_get_fd(&exchange->hangup.event), &byte, 1, MSG_PEEK) > 0;
    watch_stop(&exchange->hangup);
    if (!pipelined)
        exchange->on_hangup(exchange->arg);
}

/* libevent stops reading a connection whose request awaits its answer, so it would not notice. */
void exchange_on_hangup(struct exchange *exchange, loop_fn *fn, void *arg)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(exchange->request);
    exchange->on_hangup = fn;
    exchange->arg = arg;
    if (connection)
        watch_start(&exchange->hangup,
                    bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), EV_READ,
                    on_readable, exchange);
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(exchange->request), name, value);
}

static void free_body(const void *bytes, UNUSED size_t size, UNUSED void *arg)
{
    free((void *)bytes);
}

void exchange_reply(struct exchange *exchange, int status, const char *type, struct buf *body)
{
    watch_stop(&exchange->hangup);
    if (type)
        exchange_add_header(exchange, "Content-Type", type);
    if (body && body->size > 0) {
        size_t size = body->size;
        evbuffer_add_reference(evhttp_request_get_output_buffer(exchange->request), buf_take(body),
                               size, free_body, NULL);
    }
    evhttp_send_reply(exchange->request, status, NULL, NULL);
    free(exchange);
}

void exchange_reply_json(struct exchange *exchange, int status, json_t *body)
{
    AUTO_BUF struct buf text = {0};
    json_write(&text, body);
    json_decref(body);
    exchange_reply(exchange, status, "application/json", &text);
}
