/* carrelctl dials with an nng request socket. We take its few bytes of framing ourselves: in
 * nng 1.5 a peer that leaves at the wrong moment ends the listener, or hangs every link in the
 * process. */
#include "supervisor/front/operator.h"

#include <endian.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/log.h"
#include "proto/calls.h"
#include "supervisor/front/session.h"
#include "supervisor/front/stream.h"

#define LIMIT_OPERATORS 128

static const char request_greeting[8] = "\0SP\0\0\x30\0", reply_greeting[8] = "\0SP\0\0\x31\0";

/* Before each message. `size` counts `route` too, which a reply repeats. */
struct __attribute__((packed)) frame {
    uint8_t kind;
    uint64_t size;
    uint32_t route;
};

struct connection {
    LIST_ENTRY(connection) link;
    struct operator_socket *listener; /* NULL once it is closing */
    struct session session;
    struct stream stream;
    struct buf input;
    bool greeted;
};

struct operator_socket {
    int fd;
    struct watch accepting;
    const char *computer_id;
    struct owner *owner;
    LIST_HEAD(, connection) connections;
    size_t count;
};

struct open_request {
    struct connection *connection;
    uint32_t route;
    uint64_t id;
};

static void on_answer(void *arg, struct buf *result)
{
    AUTO_FREE struct open_request *request = arg;
    if (!result)
        return;
    struct buf head = {0};
    struct frame frame = {1, .route = request->route};
    buf_add(&head, &frame, sizeof(frame));
    msg_encode_head(&head, &(struct msg){MSG_ANSWER, 1, request->id, .blob = *result});
    frame.size = htobe64(head.size - offsetof(struct frame, route) + result->size);
    memcpy(head.data, &frame, sizeof(frame));
    stream_add(&request->connection->stream, &head);
    stream_add(&request->connection->stream, result);
    stream_flush(&request->connection->stream);
}

static bool serve(struct connection *connection, const struct frame *frame, const char *bytes,
                  size_t size, struct error *err)
{
    AUTO_MSG struct msg msg = {0};
    struct ucred peer;
    if (getsockopt(connection->stream.in_fd, SOL_SOCKET, SO_PEERCRED, &peer,
                   &(socklen_t){sizeof(peer)}) < 0 ||
        peer.uid != geteuid())
        return error_set(err, ERROR_FAILED, "it is another user");
    if (!msg_decode(bytes, size, &msg, err))
        return error_prefix(err, "a bad message");
    const struct op *op = op_find(json_get_text(msg.body, "tool", NULL), CALLER_OPERATOR);
    if (msg.type != MSG_CALL || msg.shared_size > 0 || !op)
        return error_set(err, ERROR_FAILED, "it sent a %s that operators do not have",
                         msg_type_name(msg.type));
    struct open_request *request = xalloc(sizeof(*request));
    *request = (struct open_request){connection, frame->route, msg.id};
    session_submit(&connection->session, op, json_object_get(msg.body, "arguments"),
                   &(struct sink){request, on_answer, .style.budget = LIMIT_BLOB_BYTES}, NULL);
    return true;
}

/* Serves what is whole of the input, and counts that in *used. */
static bool take_input(struct connection *connection, size_t *used, struct error *err)
{
    const struct buf *input = &connection->input;
    if (!connection->greeted && input->size >= sizeof(request_greeting)) {
        connection->greeted = true;
        *used = sizeof(request_greeting);
        if (memcmp(input->data, request_greeting, *used) != 0)
            return error_set(err, ERROR_FAILED, "it is not an nng request socket");
    }
    for (struct frame frame; connection->greeted && input->size - *used >= sizeof(frame);) {
        memcpy(&frame, input->data + *used, sizeof(frame));
        uint64_t size = be64toh(frame.size) - sizeof(frame.route);
        if (frame.kind != 1 || size > LIMIT_REQUEST_BYTES)
            return error_set(err, ERROR_FAILED, "a bad message: its frame is wrong, or too large");
        if (input->size - *used - sizeof(frame) < size)
            break;
        *used += sizeof(frame) + size;
        if (!serve(connection, &frame, input->data + *used - size, size, err))
            return false;
    }
    return true;
}

static void free_connection(void *arg)
{
    AUTO_FREE struct connection *connection = arg;
    close(connection->stream.in_fd);
    buf_free(&connection->input);
}

static void disconnect(void *arg)
{
    struct connection *connection = arg;
    if (!connection->listener)
        return;
    TAKE(connection->listener)->count--;
    LIST_REMOVE(connection, link);
    session_close(&connection->session);
    stream_close(&connection->stream, free_connection);
}

static void on_input(void *arg, const char *bytes, size_t size)
{
    struct connection *connection = arg;
    struct error err;
    size_t used = 0;
    buf_add(&connection->input, bytes, size);
    if (take_input(connection, &used, &err)) {
        buf_drop_front(&connection->input, used);
        return;
    }
    log_line("%s: dropping an operator: %s", connection->session.computer_id, err.text);
    disconnect(connection);
}

static void on_acceptable(void *arg)
{
    struct operator_socket *listener = arg;
    for (int fd; (fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        if (listener->count == LIMIT_OPERATORS ||
            write(fd, reply_greeting, sizeof(reply_greeting)) < 0) {
            close(fd);
            continue;
        }
        struct connection *connection = xalloc(sizeof(*connection));
        *connection = (struct connection){.listener = listener,
                                          .session = {listener->owner, listener->computer_id},
                                          .stream = {fd, fd, connection, on_input, disconnect}};
        LIST_INSERT_HEAD(&listener->connections, connection, link);
        listener->count++;
        stream_open(&connection->stream);
    }
}

struct operator_socket *operator_listen(const char *folder, const char *computer_id,
                                        struct owner *owner, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/" CONTROL_SOCKET, folder);
    AUTO_FREE struct operator_socket *listener = xalloc(sizeof(*listener));
    *listener =
        (struct operator_socket){socket_listen_unix(path, err), .computer_id = computer_id, owner};
    if (listener->fd < 0)
        return NULL;
    fd_set_nonblocking(listener->fd);
    /* On the edge, or the loop would spin while we are out of descriptors. */
    watch_start(&listener->accepting, listener->fd, EV_READ | EV_ET, on_acceptable, listener);
    return TAKE(listener);
}

void operator_close(struct operator_socket *listener)
{
    if (!listener)
        return;
    while (!LIST_EMPTY(&listener->connections))
        disconnect(LIST_FIRST(&listener->connections));
    watch_stop(&listener->accepting);
    close(listener->fd);
    free(listener);
}
