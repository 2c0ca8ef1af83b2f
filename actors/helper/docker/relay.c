#include "actors/helper/docker/relay.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include <bsd/sys/queue.h>

#include "actors/helper/docker/engine.h"
#include "actors/helper/greeting.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/loop/log.h"
#include "proto/limits.h"

/* How long a stream whose client has gone may take to end, before its process is killed. */
#define LINGER_MS 5000

/* A container's end breaks its streams well before the engine reports it. A request that lost its
 * stream is held this long, so that it can fail with the cause. */
#define CAUSE_WAIT_MS 3000

/* One way of a stream. It reads only when it has passed on all that it holds. */
struct flow {
    struct stream *stream;
    const int *from_fd, *to_fd;
    struct watch watch;
    size_t start, end;
    char bytes[64 * KIB];
};

struct stream {
    LIST_ENTRY(stream) link;
    struct child_watch process;
    struct timer linger;
    int stdin_fd, stdout_fd; /* -1 once the stream has ended */
    int client_fd;           /* -1 for the spare */
    bool unanswered;         /* the client spoke last */
    struct flow in, out;
};

static struct {
    char *container;
    int listen_fd;
    struct watch listening;
    LIST_HEAD(, stream) streams;
    size_t count;
    struct stream *spare;
} relay;

static void on_connection(void *arg);

static void kill_process(void *arg)
{
    struct stream *stream = arg;
    child_signal(&stream->process, SIGKILL);
}

/* The end of its stdin ends the relay in the container, and with it the call in progress. */
static void end_stream(void *arg)
{
    struct stream *stream = arg;
    watch_stop(&stream->in.watch);
    watch_stop(&stream->out.watch);
    fd_close(&stream->client_fd);
    fd_close(&stream->stdin_fd);
    fd_close(&stream->stdout_fd);
    if (stream == relay.spare)
        relay.spare = NULL;
    if (stream->process.pid) {
        timer_start(&stream->linger, LINGER_MS, kill_process, stream);
        return;
    }
    timer_stop(&stream->linger);
    LIST_REMOVE(stream, link);
    free(stream);
    if (relay.count-- == LIMIT_RELAY_STREAMS && relay.container)
        watch_start(&relay.listening, relay.listen_fd, EV_READ, on_connection, NULL);
}

/* A stream with a client goes on until what the process wrote has been passed on. */
static void on_process_exit(void *arg, UNUSED int status)
{
    struct stream *stream = arg;
    if (stream->client_fd < 0)
        end_stream(stream);
}

static void on_broken(struct stream *stream, const int *fd)
{
    if (fd == &stream->client_fd || !stream->unanswered) {
        end_stream(stream);
        return;
    }
    watch_stop(&stream->in.watch);
    watch_stop(&stream->out.watch);
    timer_start(&stream->linger, CAUSE_WAIT_MS, end_stream, stream);
}

static void move(void *arg)
{
    struct flow *flow = arg;
    bool was_blocked = flow->start < flow->end;
    if (!was_blocked) {
        ssize_t got = read(*flow->from_fd, flow->bytes, sizeof(flow->bytes));
        if (got == 0 || (got < 0 && errno != EAGAIN))
            on_broken(flow->stream, flow->from_fd);
        if (got <= 0)
            return;
        flow->stream->unanswered = flow == &flow->stream->in;
        flow->start = 0;
        flow->end = (size_t)got;
    }
    ssize_t sent = write(*flow->to_fd, flow->bytes + flow->start, flow->end - flow->start);
    if (sent < 0 && errno != EAGAIN) {
        on_broken(flow->stream, flow->to_fd);
        return;
    }
    flow->start += (size_t)MAX(sent, 0);
    bool blocked = flow->start < flow->end;
    if (blocked != was_blocked) {
        watch_stop(&flow->watch);
        watch_start(&flow->watch, blocked ? *flow->to_fd : *flow->from_fd,
                    blocked ? EV_WRITE : EV_READ, move, flow);
    }
}

static void start_flow(struct flow *flow, struct stream *stream, const int *from_fd,
                       const int *to_fd)
{
    flow->stream = stream;
    flow->from_fd = from_fd;
    flow->to_fd = to_fd;
    watch_start(&flow->watch, *from_fd, EV_READ, move, flow);
}

/* Pipes, since AppArmor may keep a snap from using a socket that it has inherited. */
static struct stream *open_stream(void)
{
    struct error err;
    AUTO_FD int its_stdin = -1, stdin_fd = -1, stdout_fd = -1, its_stdout = -1;
    const char *const *command =
        ARGUMENTS("exec", "--interactive", relay.container, GUEST_PROGRAM, "relay");
    pid_t pid = fd_pipe(&its_stdin, &stdin_fd, &err) && fd_pipe(&stdout_fd, &its_stdout, &err)
                    ? engine_spawn(command, (int[]){its_stdin, its_stdout, -1}, SIGKILL, &err)
                    : -1;
    if (pid < 0) {
        log_line("No stream to the container: %s", err.text);
        return NULL;
    }
    fd_set_nonblocking(stdin_fd);
    fd_set_nonblocking(stdout_fd);
    struct stream *stream = xalloc(sizeof(*stream));
    stream->stdin_fd = fd_take(&stdin_fd);
    stream->stdout_fd = fd_take(&stdout_fd);
    stream->client_fd = -1;
    child_watch(&stream->process, pid, on_process_exit, stream);
    LIST_INSERT_HEAD(&relay.streams, stream, link);
    relay.count++;
    return stream;
}

static void on_connection(UNUSED void *arg)
{
    if (!relay.spare && relay.count == LIMIT_RELAY_STREAMS) {
        watch_stop(&relay.listening); /* the connection waits until a stream has ended */
        return;
    }
    AUTO_FD int fd = accept4(relay.listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    struct stream *stream = fd < 0 ? NULL : relay.spare ? TAKE(relay.spare) : open_stream();
    if (!stream)
        return;
    stream->client_fd = fd_take(&fd);
    start_flow(&stream->in, stream, &stream->client_fd, &stream->stdin_fd);
    start_flow(&stream->out, stream, &stream->stdout_fd, &stream->client_fd);
    if (relay.count < LIMIT_RELAY_STREAMS)
        relay.spare = open_stream();
}

void relay_open(int listen_fd, const char *container)
{
    relay.container = xstrdup(container);
    relay.listen_fd = listen_fd;
    relay.spare = open_stream();
    watch_start(&relay.listening, listen_fd, EV_READ, on_connection, NULL);
}

void relay_close(void)
{
    if (!relay.container)
        return;
    free(TAKE(relay.container));
    watch_stop(&relay.listening);
    fd_close(&relay.listen_fd);
    struct stream *stream, *next;
    LIST_FOREACH_SAFE (stream, &relay.streams, link, next) {
        kill_process(stream);
        end_stream(stream);
    }
    while (relay.count > 0)
        loop_turn();
}
