#include "actors/helper/greeting.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "actors/helper/lifeline.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/loop/loop.h"

static void wake(UNUSED void *arg)
{
}

/* After a write that made no progress: waits if that can help. */
static bool await_room(int fd, ssize_t result, struct error *err)
{
    if (result == 0 || errno != EAGAIN)
        return error_errno(err, "give the computer its settings");
    struct watch watch = {0};
    watch_start(&watch, fd, EV_WRITE, wake, NULL);
    loop_turn();
    watch_stop(&watch);
    return lifeline_check(err);
}

static void write_settings(const struct plan *plan, int listen_fd, struct buf *line)
{
    json_t *apps = json_array();
    for (size_t i = 0; i < plan->bundle.count; i++) {
        const struct app *app = &plan->bundle.apps[i];
        json_array_append_new(
            apps,
            JSON_OBJECT({"name", json_text(app->name)},
                        {"declaration", json_incref(app->declaration)},
                        {"seed_listing_bytes", json_integer((json_int_t)app->seed_listing_bytes)}));
    }
    json_auto_t *settings =
        JSON_OBJECT({"token", json_text(plan->token)},
                    {"screen", JSON_OBJECT({"width", json_integer(plan->width)},
                                           {"height", json_integer(plan->height)})},
                    {"apps", apps}, {"renewals", json_integer(plan->renewals)});
    if (listen_fd >= 0)
        JSON_PUT(settings, {"listen_fd", json_integer(listen_fd)});
    json_write_line(line, settings);
}

static bool send_seed(const struct app *app, int fd, struct error *err)
{
    for (off_t at = 0; at < app->seed_bytes;) {
        ssize_t sent = sendfile(fd, app->seed_fd, &at, (size_t)(app->seed_bytes - at));
        if (sent <= 0 && !await_room(fd, sent, err))
            return false;
    }
    return true;
}

bool greeting_send(const struct plan *plan, int fd, int listen_fd, struct error *err)
{
    AUTO_BUF struct buf line = {0};
    write_settings(plan, listen_fd, &line);
    fd_set_nonblocking(fd);
    while (line.size > 0) {
        ssize_t sent = write(fd, line.data, line.size);
        if (sent > 0)
            buf_drop_front(&line, (size_t)sent);
        else if (!await_room(fd, sent, err))
            return false;
    }
    for (size_t i = 0; i < plan->bundle.count; i++)
        if (!send_seed(&plan->bundle.apps[i], fd, err))
            return false;
    return true;
}
