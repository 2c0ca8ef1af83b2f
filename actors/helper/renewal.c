#include "actors/helper/renewal.h"

#include <sys/socket.h>

#include "actors/helper/fork/origin.h"
#include "actors/helper/fork/snapshot.h"
#include "actors/helper/lifeline.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"
#include "proto/text.h"

static int listen_fd = -1;

bool renewal_open(const struct provider *provider, const struct plan *plan, json_t *answer,
                  struct error *err)
{
    if (!provider->renew)
        return true;
    AUTO_FREE char *path = xformat("%s/helper.sock", plan->folder);
    fd_close(&listen_fd);
    listen_fd = socket_listen_unix(path, err);
    if (listen_fd < 0)
        return false;
    fd_set_nonblocking(listen_fd);
    JSON_PUT(answer, {"renewal_socket", json_text(path)});
    return true;
}

static void on_asked(void *asked)
{
    *(bool *)asked = true;
}

static bool await_readable(int fd)
{
    bool asked = false;
    struct watch watch = {0};
    if (fd >= 0)
        watch_start(&watch, fd, EV_READ, on_asked, &asked);
    lifeline_wait_flag(&asked, NULL);
    watch_stop(&watch);
    return lifeline_check(NULL);
}

/* NULL if the actor has gone first. */
static json_t *read_request(int fd)
{
    AUTO_BUF struct buf line = {0};
    while (!strchr(buf_text(&line), '\n'))
        if (!await_readable(fd) || fd_read_some(fd, &line, 4 * KIB) <= 0)
            return NULL;
    return json_parse(line.data, line.size);
}

static void serve(const struct provider *provider, struct plan *plan, const json_t *request, int fd)
{
    struct error err;
    const char *op = json_get_text(request, "op", NULL);
    json_auto_t *answer = json_object();
    bool served = true;
    if (text_is(op, "renew"))
        served = origin_renew(provider, plan, json_get_text(request, "to", NULL), answer, &err);
    else if (text_is(op, "ready"))
        origin_on_ready(provider, plan, answer);
    else if (text_is(op, "snapshot"))
        served = snapshot_make(provider, plan, json_get_bool(request, "live"), fd, answer, &err);
    else if (text_is(op, "claim"))
        served = origin_is_current(plan, &err);
    if (!served)
        json_object_update_new(answer, json_from_error(&err));
    fd_write_json_line(fd, answer);
    shutdown(fd, SHUT_RDWR);
    if (text_is(op, "renew") && !served && !json_get_bool(answer, "intact"))
        lifeline_cut("A reset could not make it again: %s", err.text);
    if (text_is(op, "ready"))
        origin_keep_spare(provider, plan);
}

void renewal_serve(const struct provider *provider, struct plan *plan)
{
    while (await_readable(listen_fd)) {
        AUTO_FD int fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC);
        json_auto_t *request = fd < 0 ? NULL : read_request(fd);
        if (request)
            serve(provider, plan, request, fd);
    }
    fd_close(&listen_fd);
}
