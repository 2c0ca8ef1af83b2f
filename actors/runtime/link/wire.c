/* nng 1.5 hangs for good, and with it every later close in the process, if a connection is closed
 * while a message is half received. A write that fails closes the connection, so nothing is ever
 * written to one that we read. We close that one only when nng says that it has read its end.
 *
 * It also stops listening if a peer leaves before it was greeted, so no wire serves a second peer.
 */
#include "actors/runtime/link/wire.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <nng/nng.h>
#include <nng/protocol/pair1/pair.h>

#include "actors/runtime/loop/offload.h"
#include "proto/msg.h"

/* Each call may be cancelled, and there are notices and pings besides. */
#define QUEUED_MESSAGES (4 * LIMIT_QUEUED_CALLS)

/* nng counts its own header in a message's size. */
#define HEADER_BYTES 64

#define NNG_IS_AT_LEAST(major, minor)                                                              \
    (NNG_MAJOR_VERSION * 100 + NNG_MINOR_VERSION >= (major)*100 + (minor))

struct wire {
    nng_socket in, out;
    int readable_fd;
    struct watch receiving, parting;
    wire_fn *fn; /* NULL once it is being closed */
    void *arg;

    /* Shared with nng's threads. */
    atomic_int peers;
    atomic_int parted_fd; /* -1 until it is being closed */
};

#if defined(__SANITIZE_ADDRESS__) && !NNG_IS_AT_LEAST(1, 6)
#include <sanitizer/lsan_interface.h>

/* It leaks a message that it is passing on just as its connection ends. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libnng.so";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif

/* Left alone, nng starts three threads for each of the host's processors. */
static void limit_threads(void)
{
#if NNG_IS_AT_LEAST(1, 7)
    nng_init_set_parameter(NNG_INIT_NUM_TASK_THREADS, 2);
    nng_init_set_parameter(NNG_INIT_NUM_EXPIRE_THREADS, 1);
    nng_init_set_parameter(NNG_INIT_NUM_RESOLVER_THREADS, 1);
#endif
}

/* Runs on a thread of nng's. */
static void on_peer(nng_pipe pipe, nng_pipe_ev event, void *arg)
{
    struct wire *wire = arg;
    wire->peers += event == NNG_PIPE_EV_ADD_PRE ? 1 : -1;
    if (wire->parted_fd >= 0 && event == NNG_PIPE_EV_ADD_PRE)
        nng_pipe_close(pipe);
    else if (wire->parted_fd >= 0)
        eventfd_write(wire->parted_fd, 1);
}

/* One message a turn of the loop, so that a peer that floods starves no other. */
static void on_receivable(void *arg)
{
    struct wire *wire = arg;
    nng_msg *message;
    if (nng_recvmsg(wire->in, &message, NNG_FLAG_NONBLOCK) != 0)
        return;
    if (wire->fn)
        wire->fn(wire->arg, nng_msg_body(message), nng_msg_len(message));
    nng_msg_free(message);
}

static int attach(nng_socket socket, const char *path, const char *direction, bool listens)
{
    AUTO_FREE char *url = xformat("ipc://%s.%s", path, direction);
    int fault = nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, LIMIT_WIRE_BYTES + HEADER_BYTES);
    return fault     ? fault
           : listens ? nng_listen(socket, url, NULL, 0)
                     : nng_dial(socket, url, NULL, 0);
}

static int open_sockets(struct wire *wire, const char *path, bool listens)
{
    limit_threads();
    int fault = nng_pair1_open(&wire->in);
    fault = fault ? fault : nng_pair1_open(&wire->out);
    fault = fault ? fault : nng_socket_get_int(wire->in, NNG_OPT_RECVFD, &wire->readable_fd);
    fault = fault ? fault : nng_socket_set_int(wire->out, NNG_OPT_SENDBUF, QUEUED_MESSAGES);
    fault = fault ? fault : nng_pipe_notify(wire->in, NNG_PIPE_EV_ADD_PRE, on_peer, wire);
    fault = fault ? fault : nng_pipe_notify(wire->in, NNG_PIPE_EV_REM_POST, on_peer, wire);
    fault = fault ? fault : attach(wire->out, path, listens ? "d" : "u", listens);
    return fault ? fault : attach(wire->in, path, listens ? "u" : "d", listens);
}

static void close_sockets(void *arg)
{
    const struct wire *wire = arg;
    nng_close(wire->in);
    nng_close(wire->out);
    if (wire->parted_fd >= 0)
        close(wire->parted_fd);
}

struct wire *wire_open(const char *folder, const char *name, bool listens, wire_fn *fn, void *arg,
                       struct error *err)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    struct wire *wire = xalloc(sizeof(*wire));
    *wire = (struct wire){.fn = fn, .arg = arg, .parted_fd = -1};
    int fault = open_sockets(wire, path, listens);
    if (fault) {
        error_fill(err, ERROR_FAILED, "cannot %s %s: %s", listens ? "listen at" : "connect to",
                   path, nng_strerror(fault));
        offload(close_sockets, free, wire);
        return NULL;
    }
    wire_hold(wire, false);
    return wire;
}

bool wire_send(struct wire *wire, const void *bytes, size_t size)
{
    return nng_send(wire->out, (void *)bytes, size, NNG_FLAG_NONBLOCK) == 0;
}

void wire_hold(struct wire *wire, bool held)
{
    if (held)
        watch_stop(&wire->receiving);
    else if (!watch_running(&wire->receiving))
        watch_start(&wire->receiving, wire->readable_fd, EV_READ, on_receivable, wire);
}

static void on_parted(void *arg)
{
    struct wire *wire = arg;
    if (wire->parted_fd >= 0 && wire->peers > 0)
        return;
    watch_stop(&wire->receiving);
    watch_stop(&wire->parting);
    offload(close_sockets, free, wire);
}

void wire_close(struct wire *wire)
{
    if (!wire)
        return;
    wire->fn = NULL;
    wire_hold(wire, false); /* its end lies behind what it has sent */
    wire->parted_fd = eventfd(0, EFD_CLOEXEC);
    if (wire->parted_fd >= 0)
        watch_start(&wire->parting, wire->parted_fd, EV_READ | EV_ET, on_parted, wire);
    on_parted(wire);
}
