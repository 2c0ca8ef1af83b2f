#include "tests/faults/remote.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <bsd/sys/queue.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"
#include "tests/faults/patience.h"
#include "tests/faults/rig.h"

#define READ_PER_TURN_BYTES 4096 /* libevent's */

struct link {
    TAILQ_ENTRY(link) entry;
    int fd;
    char *message;
    struct buf answer;
    struct watch reading;
};

static struct {
    int port;
    void (*on_reply)(const char *body, size_t size);
    TAILQ_HEAD(, link) links;
} remote = {.links = TAILQ_HEAD_INITIALIZER(remote.links)};

void remote_open(const char *announcement, void (*fn)(const char *body, size_t size))
{
    const char *colon = strrchr(announcement, ':');
    remote.port = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    remote.on_reply = fn;
    if (remote.port == 0)
        rig_fail("the server has not said where it listens");
}

int remote_dial(void)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)remote.port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE_MS / 1000},
               sizeof(struct timeval));
    if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        rig_fail("the server takes no more connections: %s", strerror(errno));
    return fd;
}

void remote_write_post(struct buf *out, const char *token, const char *message, bool closes)
{
    buf_format(out,
               "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "
               "%s\r\nMcp-Session-Id: harness\r\n"
               "Content-Type: application/json\r\nContent-Length: %zu\r\n%s\r\n%s",
               token, strlen(message), closes ? "Connection: close\r\n" : "", message);
}

static int status_of(const struct buf *answer)
{
    return text_starts(answer->data, "HTTP/1.1 ")
               ? (int)strtol(answer->data + strlen("HTTP/1.1 "), NULL, 10)
               : 0;
}

int remote_exchange(const struct buf *request, struct buf *answer)
{
    AUTO_FD int fd = remote_dial();
    fd_write_all(fd, request->data, request->size);
    while (fd_read_some(fd, answer, 64 * KIB) > 0)
        continue;
    return status_of(answer);
}

/* Each of these takes the server at least one turn of its loop. */
static void await_reading(size_t size)
{
    AUTO_BUF struct buf probe = {0};
    buf_add_text(&probe, "GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n");
    for (size_t turns = 0; turns < 2 + size / READ_PER_TURN_BYTES; turns++) {
        AUTO_BUF struct buf answer = {0};
        if (remote_exchange(&probe, &answer) == 0)
            rig_fail("the server does not answer at /healthz");
    }
}

static void free_link(struct link *link)
{
    TAILQ_REMOVE(&remote.links, link, entry);
    watch_stop(&link->reading);
    close(link->fd);
    buf_free(&link->answer);
    free(link->message);
    free(link);
}

/* An answer that stops short is a killed server's, and its request stays owed. */
static void on_readable(void *arg)
{
    struct link *link = arg;
    if (fd_read_some(link->fd, &link->answer, 256 * KIB) > 0)
        return;
    const char *text = buf_text(&link->answer), *gap = strstr(text, "\r\n\r\n"),
               *length = strstr(text, "Content-Length: ");
    int status = status_of(&link->answer);
    if (gap && status != 200 && status != 202)
        rig_fail("a sound request was refused: %.300s", text);
    size_t size = gap ? link->answer.size - (size_t)(gap + 4 - text) : 0;
    if (size > 0 && length && size == strtoul(strchr(length, ' '), NULL, 10))
        remote.on_reply(gap + 4, size);
    free_link(link);
}

static void post(struct link *link)
{
    AUTO_BUF struct buf request = {0};
    remote_write_post(&request, REMOTE_TOKEN, link->message, true);
    link->fd = remote_dial();
    fd_write_all(link->fd, request.data, request.size);
    watch_start(&link->reading, link->fd, EV_READ, on_readable, link);
    await_reading(request.size);
}

void remote_send(const char *message)
{
    struct link *link = xalloc(sizeof(*link));
    link->message = xstrdup(message);
    TAILQ_INSERT_TAIL(&remote.links, link, entry);
    post(link);
}

static void lose(int fd, struct dice *dice)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = (int)dice_below(dice, 2)},
               sizeof(struct linger));
    close(fd);
}

void remote_lose_connections(struct dice *dice, bool (*dropped)(const char *message))
{
    struct link *link, *next;
    TAILQ_FOREACH_SAFE (link, &remote.links, entry, next) {
        if (dropped(link->message)) {
            free_link(link);
            continue;
        }
        AUTO_BUF struct buf request = {0};
        remote_write_post(&request, REMOTE_TOKEN, link->message, true);
        watch_stop(&link->reading);
        buf_free(&link->answer);
        lose(link->fd, dice);
        for (size_t tries = dice_below(dice, 4); tries > 0; tries--) {
            int fd = remote_dial();
            fd_write_all(fd, request.data,
                         dice_below(dice, 2) ? request.size : dice_below(dice, request.size));
            lose(fd, dice);
        }
        post(link);
    }
}

bool remote_is_idle(void)
{
    return TAILQ_EMPTY(&remote.links);
}

void remote_close_all(void)
{
    struct link *link, *next;
    TAILQ_FOREACH_SAFE (link, &remote.links, entry, next)
        free_link(link);
}
