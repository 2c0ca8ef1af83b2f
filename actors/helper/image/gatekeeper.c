/* carrel-gate [URL]...: an HTTP proxy on the socket at descriptor 3; see gate.h. The hosts and
 * ports of those URLs, which are the host's own mirrors, are let through wherever they are. Each
 * connection has a process, and carries one request or one tunnel. */
#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <strings.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "actors/helper/image/gate.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/http/http_request.h"
#include "actors/runtime/link/address.h"
#include "actors/runtime/link/pump.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_CONNECT_S 15
#define LIMIT_HEAD_S 60

struct destination {
    char host[NI_MAXHOST], port[NI_MAXSERV];
    const char *path; /* with its query */
};

static bool read_destination(const char *url, bool is_authority, struct destination *to)
{
    struct http_parser_url parts;
    http_parser_url_init(&parts);
    if (http_parser_parse_url(url, strlen(url), is_authority, &parts) != 0 ||
        !(parts.field_set & 1 << UF_HOST))
        return false;
    snprintf(to->host, sizeof(to->host), "%.*s", parts.field_data[UF_HOST].len,
             url + parts.field_data[UF_HOST].off);
    snprintf(to->port, sizeof(to->port), "%d",
             parts.port                   ? parts.port
             : text_starts(url, "https:") ? 443
                                          : 80);
    to->path = parts.field_set & 1 << UF_PATH ? url + parts.field_data[UF_PATH].off : "/";
    return true;
}

static bool is_mirror(const struct destination *to, char *const *urls)
{
    for (struct destination mirror; *urls; urls++)
        if (read_destination(*urls, false, &mirror) && strcasecmp(mirror.host, to->host) == 0 &&
            text_is(mirror.port, to->port))
            return true;
    return false;
}

/* Connects to the very address that was judged. The error is short, for a status line. */
static int dial(const struct destination *to, bool trusted, struct error *err)
{
    struct addrinfo *found = NULL;
    int problem =
            getaddrinfo(to->host, to->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found),
        connected = -1;
    if (problem)
        error_fill(err, ERROR_FAILED, "%.100s: %s", to->host, gai_strerror(problem));
    else
        error_fill(err, ERROR_PERMISSION_DENIED,
                   "%.100s is not a public address, and the server's CARREL_DOWNLOAD_ALLOW does "
                   "not list it",
                   to->host);
    for (const struct addrinfo *each = found; each && connected < 0; each = each->ai_next) {
        if (!trusted && !address_is_allowed(each->ai_addr))
            continue;
        AUTO_FD int fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = LIMIT_CONNECT_S},
                   sizeof(struct timeval));
        if (connect(fd, each->ai_addr, each->ai_addrlen) == 0)
            connected = fd_take(&fd);
        else
            error_fill(err, ERROR_FAILED, "%.100s: %s", to->host,
                       strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
    }
    if (found)
        freeaddrinfo(found);
    return connected;
}

static bool read_request(int fd, struct http_request *request)
{
    alarm(LIMIT_HEAD_S);
    for (char byte; !request->whole && !request->refusal && request->body.size == 0 &&
                    read(fd, &byte, 1) == 1;)
        http_request_feed(request, &byte, 1);
    alarm(0);
    return request->whole;
}

static void forward(const struct http_request *request, const char *path, int client_fd,
                    int server_fd)
{
    AUTO_BUF struct buf bytes = {0};
    buf_format(&bytes, "%s %s HTTP/1.1\r\n", request->method, path);
    for (size_t i = 0; i < request->headers.count; i += 2)
        if (!http_is_hop_header(request->headers.items[i]))
            buf_format(&bytes, "%s: %s\r\n", request->headers.items[i],
                       request->headers.items[i + 1]);
    buf_add_text(&bytes, "Connection: close\r\n\r\n");
    fd_write_all(server_fd, bytes.data, bytes.size);
    do
        buf_truncate(&bytes, 0);
    while (fd_read_some(server_fd, &bytes, 256 * KIB) > 0 &&
           fd_write_all(client_fd, bytes.data, bytes.size));
}

static void on_tunnel_end(UNUSED void *arg)
{
    loop_stop();
}

static void tunnel(int client_fd, int server_fd)
{
    dprintf(client_fd, "HTTP/1.1 200 Connection established\r\n\r\n");
    pump_start((struct pump_end){dup(client_fd), dup(client_fd)},
               (struct pump_end){dup(server_fd), dup(server_fd)}, on_tunnel_end, NULL);
    loop_run();
}

static void serve(int client_fd, char *const *mirrors)
{
    struct http_request request = {0};
    struct destination to;
    struct error err = {ERROR_PERMISSION_DENIED, "Only http and https are let through"};
    if (!read_request(client_fd, &request))
        return;
    bool tunnels = text_is(request.method, "CONNECT");
    bool known = (tunnels || text_starts(request.target.data, "http://")) &&
                 read_destination(request.target.data, tunnels, &to);
    AUTO_FD int server_fd = known ? dial(&to, is_mirror(&to, mirrors), &err) : -1;
    if (server_fd < 0)
        dprintf(client_fd, "HTTP/1.1 %d %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
                err.code == ERROR_PERMISSION_DENIED ? HTTP_STATUS_FORBIDDEN
                                                    : HTTP_STATUS_BAD_GATEWAY,
                err.text);
    else if (tunnels)
        tunnel(client_fd, server_fd);
    else
        forward(&request, to.path, client_fd, server_fd);
    /* To close with a pipelined request unread would destroy the answer on its way. */
    shutdown(client_fd, SHUT_WR);
    for (char unwanted[KIB]; read(client_fd, unwanted, sizeof(unwanted)) > 0;)
        continue;
}

int main(UNUSED int argc, char **argv)
{
    signal(SIGCHLD, SIG_IGN);
    for (pid_t parent = getpid();;) {
        AUTO_FD int fd = accept4(GATE_LISTEN_FD, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0 && errno != EINTR && errno != ECONNABORTED) {
            perror("carrel-gate needs a socket at descriptor 3; carrel runs it");
            return EXIT_FAILURE;
        }
        if (fd < 0 || fork() != 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent)
            serve(fd, argv + 1);
        _exit(EXIT_SUCCESS);
    }
}
