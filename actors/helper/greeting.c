#include "actors/helper/greeting.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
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

static json_t *describe_life(const struct plan *plan)
{
    return JSON_OBJECT({"token", json_text(plan->token)},
                       {"renewals", json_integer(plan->renewals)});
}

void greeting_send_to_copy(const struct plan *plan, int fd)
{
    json_auto_t *life = describe_life(plan);
    fd_write_json_line(fd, life);
}

static off_t size_of(int dir_fd, const char *name)
{
    struct stat status = {0};
    fstatat(dir_fd, name, &status, 0);
    return status.st_size;
}

static json_t *describe_seed(const struct app *app)
{
    return JSON_OBJECT({"name", json_text(app->name)},
                       {"declaration", json_incref(app->declaration)},
                       {"seed_listing_bytes", json_integer((json_int_t)app->seed_listing_bytes)});
}

static void write_settings(const struct plan *plan, int listen_fd, struct buf *line)
{
    json_t *apps = json_array();
    for (size_t i = 0; i < plan->bundle.count; i++)
        json_array_append_new(apps, describe_seed(&plan->bundle.apps[i]));
    json_auto_t *settings =
        JSON_PUT(describe_life(plan),
                 {"screen", JSON_OBJECT({"width", json_integer(plan->width)},
                                        {"height", json_integer(plan->height)})},
                 {"apps", apps}, {"forkable", json_boolean(plan->forkable)});
    json_t *overlays = json_array();
    const struct app *overlay;
    for (size_t i = plan->bundle.count; (overlay = bundle_seed(&plan->bundle, i)); i++)
        json_array_append_new(overlays, describe_seed(overlay));
    JSON_PUT(settings, {"overlays", overlays});
    if (plan->home)
        JSON_PUT(settings,
                 {"kept",
                  JSON_OBJECT({"seed_bytes", json_integer(size_of(plan->home->hold_fd, KEPT_SEED))},
                              {"listing_bytes",
                               json_integer(size_of(plan->home->hold_fd, KEPT_LISTING))})});
    if (listen_fd >= 0)
        JSON_PUT(settings, {"listen_fd", json_integer(listen_fd)});
    json_write_line(line, settings);
}

static bool send_file(int from_fd, off_t size, int fd, struct error *err)
{
    for (off_t at = 0; at < size;) {
        ssize_t sent = sendfile(fd, from_fd, &at, (size_t)(size - at));
        if (sent <= 0 && !await_room(fd, sent, err))
            return false;
    }
    return true;
}

static bool send_home(const struct kept *home, int fd, struct error *err)
{
    static const char *const parts[] = {KEPT_SEED, KEPT_LISTING, KEPT_CONTENT};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        AUTO_FD int part_fd = openat(home->hold_fd, parts[i], O_RDONLY | O_CLOEXEC);
        if (!send_file(part_fd, size_of(home->hold_fd, parts[i]), fd, err))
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
    if (plan->home)
        return send_home(plan->home, fd, err);
    const struct app *app;
    for (size_t i = 0; (app = bundle_seed(&plan->bundle, i)); i++)
        if (!send_file(app->seed_fd, app->seed_bytes, fd, err))
            return false;
    return true;
}
