/* The life of a workshop: build one image, for as long as a start wants it or may come back. */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include <bsd/sys/queue.h>

#include "actors/helper/commands.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/workshop.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"

/* Of progress that is on its way. A helper that reads nothing misses what does not fit. */
#define BACKLOG_BYTES MIB

struct visitor {
    LIST_ENTRY(visitor) link;
    int fd;
    struct watch reading, writing;
    struct buf unsent;
};

static struct {
    LIST_HEAD(, visitor) visitors;
    struct watch listening, server, progress;
    int progress_fd; /* the other end of our own stderr */
    struct timer grace;
    int64_t grace_ms;
} workshop;

static void stop_if_unwanted(UNUSED void *arg)
{
    if (LIST_EMPTY(&workshop.visitors) && !timer_running(&workshop.grace))
        lifeline_end();
}

static void dismiss(struct visitor *visitor)
{
    watch_stop(&visitor->reading);
    watch_stop(&visitor->writing);
    fd_close(&visitor->fd);
    buf_free(&visitor->unsent);
    LIST_REMOVE(visitor, link);
    free(visitor);
}

/* A helper speaks only to say that its start was cancelled. One that was killed says nothing. */
static void on_visitor_leaving(void *arg)
{
    struct visitor *visitor = arg;
    char byte;
    if (read(visitor->fd, &byte, 1) == 1)
        timer_start(&workshop.grace, workshop.grace_ms, stop_if_unwanted, NULL);
    dismiss(visitor);
    stop_if_unwanted(NULL);
}

static void on_writable(void *arg)
{
    struct visitor *visitor = arg;
    ssize_t sent = send(visitor->fd, visitor->unsent.data, visitor->unsent.size, MSG_NOSIGNAL);
    if (sent > 0 || errno != EAGAIN)
        buf_drop_front(&visitor->unsent, sent > 0 ? (size_t)sent : visitor->unsent.size);
    if (visitor->unsent.size == 0)
        watch_stop(&visitor->writing);
}

static void tell_all(const struct buf *text, size_t backlog)
{
    struct visitor *visitor;
    LIST_FOREACH (visitor, &workshop.visitors, link) {
        if (visitor->unsent.size > backlog)
            continue;
        buf_add(&visitor->unsent, text->data, text->size);
        if (!watch_running(&visitor->writing))
            watch_start(&visitor->writing, visitor->fd, EV_WRITE, on_writable, visitor);
        on_writable(visitor);
    }
}

static void on_connection(UNUSED void *arg)
{
    for (int fd; (fd = accept4(WORKSHOP_FD_LISTEN, 0, 0, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        struct visitor *visitor = xalloc(sizeof(*visitor));
        visitor->fd = fd;
        watch_start(&visitor->reading, fd, EV_READ, on_visitor_leaving, visitor);
        LIST_INSERT_HEAD(&workshop.visitors, visitor, link);
    }
}

static void on_progress(UNUSED void *arg)
{
    AUTO_BUF struct buf lines = {0};
    if (fd_read_some(workshop.progress_fd, &lines, BACKLOG_BYTES) > 0)
        tell_all(&lines, BACKLOG_BYTES);
}

static void on_server_end(UNUSED void *arg)
{
    watch_stop(&workshop.server);
    lifeline_end();
}

/* All that would go to a helper's stderr goes to that of each helper that waits. */
static bool catch_stderr(struct error *err)
{
    AUTO_FD int write_fd = -1;
    if (!fd_pipe(&workshop.progress_fd, &write_fd, err))
        return false;
    fcntl(write_fd, F_SETPIPE_SZ, (int)BACKLOG_BYTES);
    fd_set_nonblocking(workshop.progress_fd);
    fd_set_nonblocking(write_fd);
    dup2(write_fd, STDERR_FILENO);
    watch_start(&workshop.progress, workshop.progress_fd, EV_READ, on_progress, NULL);
    return true;
}

static void open_doors(void)
{
    for (int fd = WORKSHOP_FD_OWNER; fd < WORKSHOP_FD_COUNT; fd++)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    lifeline_open(-1);
    watch_start(&workshop.server, WORKSHOP_FD_SERVER, EV_READ, on_server_end, NULL);
    fd_set_nonblocking(WORKSHOP_FD_LISTEN);
    watch_start(&workshop.listening, WORKSHOP_FD_LISTEN, EV_READ, on_connection, NULL);
    on_connection(NULL);
}

/* A workshop that was stopped has no result: a helper that has only just joined starts another. */
static void close_doors(bool built, const struct error *err)
{
    on_connection(NULL);
    watch_stop(&workshop.listening);
    on_progress(NULL);
    if (lifeline_check(NULL)) {
        AUTO_BUF struct buf line = {0};
        json_auto_t *result = built ? json_object() : json_from_error(err);
        buf_add_text(&line, WORKSHOP_RESULT_MARK);
        json_write_line(&line, result);
        tell_all(&line, SIZE_MAX);
    }
    workshop.grace_ms = 0;
    timer_stop(&workshop.grace);
    stop_if_unwanted(NULL);
    lifeline_wait();
    struct visitor *visitor, *next;
    LIST_FOREACH_SAFE (visitor, &workshop.visitors, link, next)
        dismiss(visitor);
}

int command_build(const struct invocation *invocation)
{
    struct error err;
    struct plan plan = {0};
    open_doors();
    bool loaded = catch_stderr(&err) && plan_take_over(&plan, invocation->operand, &err);
    workshop.grace_ms = json_get_int(plan.given, "grace_s", 0) * 1000;
    const struct provider *provider = loaded ? provider_named(plan.provider) : NULL;
    bool built = provider && provider_record(provider, &plan, json_object(), &err) &&
                 provider->prepare(&plan, &err);
    /* Where something may be left, the folder stays, for its record. */
    if (!provider || provider->down(NULL))
        places_remove(invocation->operand, NULL);
    close(WORKSHOP_FD_OWNER);
    plan_free(&plan);
    close_doors(built, &err);
    return built ? EXIT_SUCCESS : EXIT_FAILURE;
}
