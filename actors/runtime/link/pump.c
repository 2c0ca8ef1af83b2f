#include "actors/runtime/link/pump.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"

struct way {
    struct pump *pump;
    int from_fd, to_fd; /* -1 once it has ended */
    struct watch watch;
    size_t start, end;
    char bytes[128 * KIB];
};

struct pump {
    struct way ways[2];
    loop_fn *done;
    void *arg;
};

static void close_way(struct way *way)
{
    watch_stop(&way->watch);
    fd_close(&way->from_fd);
    fd_close(&way->to_fd);
}

static void finish(struct pump *pump)
{
    close_way(&pump->ways[0]);
    close_way(&pump->ways[1]);
    pump->done(pump->arg);
    free(pump);
}

/* A plain close would make a stream that was cut short look whole. */
void pump_stop(struct pump *pump)
{
    const struct linger abruptly = {.l_onoff = 1};
    for (size_t i = 0; i < COUNT_OF(pump->ways); i++)
        if (pump->ways[i].to_fd >= 0)
            setsockopt(pump->ways[i].to_fd, SOL_SOCKET, SO_LINGER, &abruptly, sizeof(abruptly));
    finish(pump);
}

static void end_way(struct way *way)
{
    shutdown(way->to_fd, SHUT_WR);
    close_way(way);
    if (way->pump->ways[0].to_fd < 0 && way->pump->ways[1].to_fd < 0)
        finish(way->pump);
}

static void move(void *arg)
{
    struct way *way = arg;
    bool was_blocked = way->start < way->end;
    if (!was_blocked) {
        ssize_t got = read(way->from_fd, way->bytes, sizeof(way->bytes));
        if (got == 0)
            end_way(way);
        else if (got < 0 && errno != EAGAIN)
            pump_stop(way->pump);
        if (got <= 0)
            return;
        way->start = 0;
        way->end = (size_t)got;
    }
    ssize_t sent = write(way->to_fd, way->bytes + way->start, way->end - way->start);
    if (sent < 0 && errno != EAGAIN) {
        end_way(way); /* its reader has gone, but may have had something to say first */
        return;
    }
    way->start += (size_t)MAX(sent, 0);
    bool is_blocked = way->start < way->end;
    if (is_blocked != was_blocked) {
        watch_stop(&way->watch);
        watch_start(&way->watch, is_blocked ? way->to_fd : way->from_fd,
                    is_blocked ? EV_WRITE : EV_READ, move, way);
    }
}

static void start_way(struct pump *pump, struct way *way, int from_fd, int to_fd)
{
    way->pump = pump;
    way->from_fd = from_fd;
    way->to_fd = to_fd;
    fd_set_nonblocking(from_fd);
    fd_set_nonblocking(to_fd);
    watch_start(&way->watch, from_fd, EV_READ, move, way);
}

struct pump *pump_start(struct pump_end one, struct pump_end other, loop_fn *done, void *arg)
{
    struct pump *pump = xalloc(sizeof(*pump));
    pump->done = done;
    pump->arg = arg;
    start_way(pump, &pump->ways[0], one.read_fd, other.write_fd);
    start_way(pump, &pump->ways[1], other.read_fd, one.write_fd);
    return pump;
}
