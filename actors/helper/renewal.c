#include "actors/helper/renewal.h"

#include <sys/socket.h>

#include "actors/helper/lifeline.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/loop.h"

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

static bool await_request(void)
{
    bool asked = false;
    struct watch watch = {0};
    if (listen_fd >= 0)
        watch_start(&watch, listen_fd, EV_READ, on_asked, &asked);
    lifeline_wait_flag(&asked, NULL);
    watch_stop(&watch);
    return lifeline_check(NULL);
}

/* The driver's new socket comes first, so that whoever connects meanwhile waits for it. */
static bool renew(const struct provider *provider, struct plan *plan, struct error *err)
{
    json_auto_t *address = json_object();
    int driver_fd = provider_listen(plan, address, err);
    plan->renewals++;
    return driver_fd >= 0 && provider->renew(plan, driver_fd, err);
}

void renewal_serve(const struct provider *provider, struct plan *plan)
{
    while (await_request()) {
        AUTO_FD int fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            continue;
        struct error err;
        bool renewed = renew(provider, plan, &err);
        json_auto_t *answer = renewed ? json_object() : json_from_error(&err);
        fd_write_json_line(fd, answer);
        if (!renewed)
            lifeline_cut("A reset could not make it again: %s", err.text);
    }
    fd_close(&listen_fd);
}
