#include "actors/guest/protocol/fetch.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/loop.h"
#include "proto/text.h"

struct fetch {
    int fd;
    struct watch watch;
    struct timer deadline;
    struct buf request;
    size_t sent;
    struct fetch_reply reply;
    fetch_done_fn *done;
    void *arg;
};

void fetch_cancel(struct fetch *fetch)
{
    if (!fetch)
        return;
    watch_stop(&fetch->watch);
    timer_stop(&fetch->deadline);
    fd_close(&fetch->fd);
    buf_free(&fetch->request);
    buf_free(&fetch->reply.body);
    free(fetch->reply.type);
    free(fetch);
}

static void finish(void *arg)
{
    struct fetch *fetch = arg;
    fetch->done(fetch->arg, &fetch->reply);
    fetch_cancel(fetch);
}

static void on_deadline(void *arg)
{
    struct fetch *fetch = arg;
    fetch->reply.timed_out = true;
    finish(fetch);
}

static void split_reply(struct fetch_reply *reply)
{
    static const char type_header[] = "\r\nContent-Type: ";
    const char *text = buf_text(&reply->body), *end = strstr(text, "\r\n\r\n");
    if (!end || !text_starts(text, "HTTP/1."))
        return;
    reply->status = (int)strtol(text + strlen("HTTP/1.x"), NULL, 10);
    AUTO_FREE char *head = xstrndup(text, (size_t)(end - text));
    const char *type = strcasestr(head, type_header);
    if (type) {
        type += strlen(type_header);
        reply->type = xstrndup(type, strcspn(type, "\r\n"));
    }
    buf_drop_front(&reply->body, strlen(head) + strlen("\r\n\r\n"));
}

static void on_readable(void *arg)
{
    struct fetch *fetch = arg;
    struct buf *body = &fetch->reply.body;
    ssize_t got = fd_read_some(fetch->fd, body, MIN(body->size + 4 * KIB, MIB));
    if (got == 0)
        split_reply(&fetch->reply);
    if (got == 0 || (got < 0 && errno != EAGAIN) || body->size > LIMIT_FETCH_BYTES)
        finish(fetch);
}

static void on_writable(void *arg)
{
    struct fetch *fetch = arg;
    ssize_t written =
        write(fetch->fd, fetch->request.data + fetch->sent, fetch->request.size - fetch->sent);
    fetch->sent += (size_t)MAX(written, 0);
    if (fetch->sent == fetch->request.size || (written < 0 && errno != EAGAIN))
        watch_start(&fetch->watch, fetch->fd, EV_READ, on_readable, fetch);
}

struct fetch *fetch_start(const struct fetch_request *request, fetch_done_fn *done, void *arg)
{
    struct fetch *fetch = xalloc(sizeof(*fetch));
    *fetch = (struct fetch){
        .fd = socket_connect_unix(request->socket_path, SOCK_NONBLOCK), .done = done, .arg = arg};
    if (fetch->fd < 0) {
        timer_start(&fetch->deadline, 0, finish, fetch);
        return fetch;
    }
    /* In HTTP/1.0 a reply has no chunks, and ends with its connection. */
    buf_format(&fetch->request, "%s %s HTTP/1.0\r\nContent-Type: %s\r\nContent-Length: %zu\r\n\r\n",
               request->verb, request->target, request->type ? request->type : "application/json",
               request->body_size);
    if (request->body)
        buf_add(&fetch->request, request->body, request->body_size);
    timer_start(&fetch->deadline, request->timeout_ms, on_deadline, fetch);
    watch_start(&fetch->watch, fetch->fd, EV_WRITE, on_writable, fetch);
    return fetch;
}

json_t *fetch_json(const struct fetch_reply *reply, struct error *err)
{
    json_auto_t *body = reply->status ? json_parse(buf_text(&reply->body), reply->body.size) : NULL;
    if (reply->status == 200 && json_is_object(body))
        return json_incref(body);
    const json_t *error = json_object_get(body, "error");
    if (error)
        error_fill(err, error_code_named(json_get_text(error, "code", NULL)), "%s",
                   json_get_text(error, "message", ""));
    else
        error_fill(err, ERROR_DELIVERY_FAILED, "the app's server %s",
                   reply->timed_out ? "did not answer in time" : "is not answering");
    return NULL;
}
