/* The roles `relay` and `forward` join stdin and stdout to the driver's socket, or to a port, for a
 * provider that can run a command in the computer but cannot hand it a socket. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actors/guest/roles.h"
#include "actors/guest/system/layout.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"

#define CONNECT_MS 10000
#define CONNECT_RETRY_MS 2

struct direction {
    int from_fd, to_fd;
    char bytes[64 * KIB];
    size_t start, end;
};

/* A relay may be started the moment that the computer is, before init listens. */
static int connect_to_driver(void)
{
    int64_t deadline_ms = loop_now_ms() + CONNECT_MS;
    int fd;
    while ((fd = socket_connect_unix(LAYOUT_DRIVER_SOCKET, 0)) < 0 &&
           (errno == ENOENT || errno == ECONNREFUSED) && loop_now_ms() < deadline_ms)
        poll(NULL, 0, CONNECT_RETRY_MS);
    return fd;
}

static struct pollfd wanted(const struct direction *way)
{
    return way->start < way->end ? (struct pollfd){.fd = way->to_fd, .events = POLLOUT}
                                 : (struct pollfd){.fd = way->from_fd, .events = POLLIN};
}

/* False once either end has gone. */
static bool move(struct direction *way)
{
    if (way->start == way->end) {
        ssize_t got = read(way->from_fd, way->bytes, sizeof(way->bytes));
        if (got <= 0)
            return got < 0 && errno == EAGAIN;
        way->start = 0;
        way->end = (size_t)got;
    }
    ssize_t written = write(way->to_fd, way->bytes + way->start, way->end - way->start);
    way->start += (size_t)MAX(written, 0);
    return written >= 0 || errno == EAGAIN;
}

/* With `lingers`, the end of stdin is passed on, and the answer is still read. */
static bool join(int fd, bool lingers, struct error *err)
{
    signal(SIGPIPE, SIG_IGN);
    fd_set_nonblocking(fd);
    fd_set_nonblocking(STDOUT_FILENO);
    struct direction in = {.from_fd = STDIN_FILENO, .to_fd = fd};
    struct direction out = {.from_fd = fd, .to_fd = STDOUT_FILENO};
    for (;;) {
        struct pollfd ready[] = {wanted(&in), wanted(&out)};
        if (poll(ready, COUNT_OF(ready), -1) < 0 && errno != EINTR)
            return error_errno(err, "wait for input");
        if (ready[1].revents && !move(&out))
            return true;
        if (!ready[0].revents || move(&in))
            continue;
        if (!lingers)
            return true;
        shutdown(fd, SHUT_WR);
        in.from_fd = in.to_fd = -1;
    }
}

bool forward_main(char **arguments, struct error *err)
{
    AUTO_FD int fd = socket_connect_loopback((int)strtol(arguments[0], NULL, 10), NULL);
    return fd < 0 ? error_set(err, ERROR_FAILED, "nothing listens on port %s", arguments[0])
                  : join(fd, true, err);
}

bool relay_main(UNUSED char **arguments, struct error *err)
{
    prctl(PR_SET_DUMPABLE, 0); /* the token passes through */
    /* A relay may be kept in reserve, and a connection made now would go stale with the driver. */
    struct pollfd first = {.fd = STDIN_FILENO, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&first, 1, -1)) < 0)
        return error_errno(err, "wait for input");
    if (!(first.revents & POLLIN))
        return true;
    AUTO_FD int fd = connect_to_driver();
    if (fd < 0)
        return error_errno(err, "connect to " LAYOUT_DRIVER_SOCKET);
    return join(fd, false, err);
}
