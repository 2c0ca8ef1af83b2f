#include "actors/runtime/wire.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actors/runtime/file.h"
#include "proto/text.h"

#include <nng/protocol/pair1/pair.h>

#define SPILL_PREFIX "spill-"
#define SPILL_DIGITS 16

static bool write_spill(const char *folder, const struct buf *bytes, struct spill_name *name,
                        struct error *err)
{
    char digits[SPILL_DIGITS + 1];
    text_random_hex(digits, SPILL_DIGITS);
    snprintf(name->text, sizeof(name->text), SPILL_PREFIX "%s", digits);
    AUTO_FREE char *path = xformat("%s/%s", folder, name->text);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && fd_write_all(fd, bytes->data, bytes->size))
        return true;
    error_fill_errno(err, "pass on a large message through %s", folder);
    unlink(path);
    return false;
}

bool wire_pack(const char *folder, const struct msg *msg, nng_msg *out, struct spill_name *spill,
               struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    msg_encode(&bytes, msg);
    if (!msg_check_size(&bytes, err))
        return false;
    if (bytes.size > LIMIT_WIRE_BYTES) {
        struct spill_name name;
        if (!write_spill(folder, &bytes, &name, err))
            return false;
        if (spill)
            *spill = name;
        AUTO_MSG struct msg note = {MSG_SPILLED, msg->sequence, msg->id,
                                    json_pack("{ss}", "file", name.text)};
        buf_truncate(&bytes, 0);
        msg_encode(&bytes, &note);
    }
    return nng_msg_append(out, bytes.data, bytes.size) == 0 ||
           error_set(err, ERROR_RESOURCE, "there is no memory for a message");
}

static bool read_spill(const char *folder, const char *name, struct msg *msg, struct error *err)
{
    if (!text_starts(name, SPILL_PREFIX) || strchr(name, '/'))
        return error_set(err, ERROR_FAILED, "it names a file that is no spilled message");
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    AUTO_BUF struct buf bytes = {0};
    bool found = file_read(AT_FDCWD, path, LIMIT_MESSAGE_BYTES, &bytes, err);
    unlink(path);
    return found && msg_decode(bytes.data, bytes.size, msg, err);
}

bool wire_unpack(const char *folder, nng_msg *in, struct msg *msg, struct error *err)
{
    if (!msg_decode(nng_msg_body(in), nng_msg_len(in), msg, err))
        return false;
    if (msg->type != MSG_SPILLED)
        return true;
    AUTO_MSG struct msg note = *msg;
    *msg = (struct msg){0};
    return read_spill(folder, json_get_text(note.body, "file", NULL), msg, err);
}

/* nng 1.5 takes EPIPE for the closing of its own listener, so a peer that left before it was
 * greeted would be the last ever heard. And after any failed write it closes the connection, which
 * hangs if a message is half received. So a write to a peer that has gone seems to succeed, and nng
 * learns of the end by reading. It has no hook for this, but it does write through this function,
 * which takes the place of the C library's. */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = syscall(SYS_sendmsg, fd, message, flags);
    if (sent >= 0 || (errno != EPIPE && errno != ECONNRESET))
        return sent;
    size_t size = 0;
    for (size_t i = 0; i < message->msg_iovlen; i++)
        size += message->msg_iov[i].iov_len;
    return (ssize_t)size;
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* nng 1.5 leaks a message that it is passing on just as its connection ends. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libnng.so";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif

/* nng's pair1 crashes on a receive if a message found no room just as its sender went. So there is
 * room for all that a sound peer can have on its way. */
int wire_make_pair(nng_socket *socket)
{
    int fault = nng_pair1_open(socket);
    if (!fault)
        nng_socket_set_int(*socket, NNG_OPT_RECVBUF, 2 * LIMIT_QUEUED_CALLS);
    return fault;
}

bool wire_open(nng_socket *socket, int (*open_socket)(nng_socket *), const char *folder,
               const char *name, bool listens, struct error *err)
{
    /* nng counts its own header, of a few words, in a message's size. */
    const size_t limit = LIMIT_WIRE_BYTES + 64;
    AUTO_FREE char *url = xformat("ipc://%s/%s", folder, name);
    int fault = open_socket(socket);
    if (fault)
        return error_set(err, ERROR_FAILED, "cannot make a socket: %s", nng_strerror(fault));
    fault = nng_socket_set_size(*socket, NNG_OPT_RECVMAXSZ, limit);
    if (!fault && (wire_receive_fd(*socket) < 0 || wire_send_fd(*socket) < 0))
        fault = NNG_ENOFILES;
    if (!fault)
        fault = listens ? nng_listen(*socket, url, NULL, 0) : nng_dial(*socket, url, NULL, 0);
    if (!fault)
        return true;
    wire_close(*socket);
    return error_set(err, ERROR_FAILED, "cannot %s %s/%s: %s", listens ? "listen at" : "connect to",
                     folder, name, nng_strerror(fault));
}

static int option_fd(nng_socket socket, const char *option)
{
    int fd = -1;
    return nng_socket_get_int(socket, option, &fd) == 0 ? fd : -1;
}

int wire_receive_fd(nng_socket socket)
{
    return option_fd(socket, NNG_OPT_RECVFD);
}

int wire_send_fd(nng_socket socket)
{
    return option_fd(socket, NNG_OPT_SENDFD);
}

/* The closing thread shares nothing with the others but this pipe. */
static int closing[2] = {-1, -1};

static void *close_sockets(UNUSED void *arg)
{
    nng_socket socket;
    while (TEMP_FAILURE_RETRY(read(closing[0], &socket, sizeof(socket))) == sizeof(socket))
        nng_close(socket);
    return NULL;
}

void wire_close(nng_socket socket)
{
    pthread_t thread;
    if (closing[0] < 0 && pipe2(closing, O_CLOEXEC) == 0) {
        fd_set_nonblocking(closing[1]);
        if (pthread_create(&thread, NULL, close_sockets, NULL) == 0)
            pthread_detach(thread);
    }
    (void)!write(closing[1], &socket, sizeof(socket));
}
