#include "actors/runtime/link/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"

static int open_unix(const char *path, int flags, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof(address->sun_path)) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address->sun_path, path, strlen(path) + 1);
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
}

int socket_connect_unix(const char *path, int flags)
{
    struct sockaddr_un address;
    AUTO_FD int fd = open_unix(path, flags, &address);
    bool connected = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
    return connected ? fd_take(&fd) : -1;
}

int socket_listen_unix(const char *path, struct error *err)
{
    unlink(path);
    struct sockaddr_un address;
    AUTO_FD int fd = open_unix(path, 0, &address);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd_take(&fd);
    error_fill_errno(err, "listen on %s", path);
    return -1;
}

int socket_listen_tcp(const char *host, int port, struct error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE};
    struct addrinfo *found = NULL;
    AUTO_FREE char *service = xformat("%d", port);
    int problem = getaddrinfo(host, service, &hints, &found);
    if (problem != 0) {
        error_fill(err, ERROR_FAILED, "cannot listen on %s: %s", host, gai_strerror(problem));
        return -1;
    }
    const int on = 1;
    AUTO_FD int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listening = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
                     setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0 &&
                     bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
    if (!listening)
        error_fill_errno(err, "listen on %s port %d", host, port);
    freeaddrinfo(found);
    return listening ? fd_take(&fd) : -1;
}

int socket_port(int listen_fd)
{
    struct sockaddr_in6 address = {0}; /* the port is at the same place for IPv4 */
    socklen_t size = sizeof(address);
    getsockname(listen_fd, (struct sockaddr *)&address, &size);
    return ntohs(address.sin6_port);
}

union fd_control {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

#define FD_MESSAGE(control)                                                                        \
    {                                                                                              \
        .msg_iov = &(struct iovec){(char[1]){0}, 1}, .msg_iovlen = 1, .msg_control = &(control),   \
        .msg_controllen = sizeof(control)                                                          \
    }

bool socket_send_fd(int socket_fd, int fd)
{
    union fd_control control = {.room = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    const struct msghdr message = FD_MESSAGE(control);
    memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
    return sendmsg(socket_fd, &message, MSG_NOSIGNAL) == 1;
}

int socket_receive_fd(int socket_fd)
{
    union fd_control control = {.room = {0}};
    struct msghdr message = FD_MESSAGE(control);
    int fd = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket_fd, &message, MSG_CMSG_CLOEXEC)) == 1 &&
        CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
    return fd;
}

void socket_set_no_delay(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

/* On loopback a refusal has come by the time that connect() returns. */
static bool try_connect(int fd, const void *address, socklen_t size)
{
    struct pollfd outcome = {fd, POLLOUT};
    fd_set_nonblocking(fd);
    socket_set_no_delay(fd);
    return (connect(fd, address, size) == 0 || errno == EINPROGRESS) &&
           (poll(&outcome, 1, 0) == 0 || !(outcome.revents & POLLERR));
}

int socket_connect_loopback(int port, int (*make)(int family))
{
    const struct sockaddr_in four = {.sin_family = AF_INET,
                                     .sin_port = htons((uint16_t)port),
                                     .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const struct sockaddr_in6 six = {
        .sin6_family = AF_INET6, .sin6_port = four.sin_port, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    for (int i = 0; i < 2; i++) {
        int family = i ? AF_INET6 : AF_INET;
        AUTO_FD int fd = make ? make(family) : socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 &&
            (i ? try_connect(fd, &six, sizeof(six)) : try_connect(fd, &four, sizeof(four))))
            return fd_take(&fd);
    }
    return -1;
}
