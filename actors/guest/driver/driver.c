/* The driver's start: alone on TCP, or inside a computer under init. */
#include <signal.h>
#include <sys/prctl.h>

#include "actors/guest/driver/apps.h"
#include "actors/guest/driver/backdrop.h"
#include "actors/guest/driver/changes.h"
#include "actors/guest/driver/desktop.h"
#include "actors/guest/driver/exec.h"
#include "actors/guest/driver/files.h"
#include "actors/guest/driver/graded.h"
#include "actors/guest/driver/inspect/inspect.h"
#include "actors/guest/driver/readiness.h"
#include "actors/guest/driver/recording/methods.h"
#include "actors/guest/driver/recording/recording.h"
#include "actors/guest/driver/routes.h"
#include "actors/guest/driver/screen/frames.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/driver/tools/clipboard_keeper.h"
#include "actors/guest/protocol/data.h"
#include "actors/guest/roles.h"
#include "actors/guest/system/link.h"
#include "actors/guest/x11/x11.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/log.h"
#include "proto/settings.h"

#define TOKEN_VARIABLE "AGENTENV_CONTROL_TOKEN"

static bool open_modules(json_t *apps, struct error *err)
{
    if (!settings_load(err) || !desktop_open(err))
        return false;
    inspect_open();
    recording_open();
    apps_open(apps);
    readiness_open();
    exec_open();
    files_open();
    data_announce();
    return true;
}

/* A restored copy keeps nothing that belonged to its original's client. */
static void take_life(void)
{
    static json_t *lived;
    json_auto_t *life = link_call("life", NULL, NULL);
    if (!life || json_equal(life, lived))
        return;
    json_decref(lived);
    lived = json_incref(life);
    routes_set_token(json_get_text(life, "token", ""));
    frames_begin_life((int)json_get_int(life, "renewals", 0));
    recording_forget_all();
    desktop_release_input();
}

static void on_news(UNUSED void *arg)
{
    take_life();
    readiness_on_news(NULL);
}

static bool start_inside(struct error *err)
{
    /* Before the token comes: this keeps the apps, which have our uid, out of our memory. */
    prctl(PR_SET_DUMPABLE, 0);
    json_auto_t *hello = link_open(on_news, err);
    if (!hello || !x11_open(err) || !open_modules(json_object_get(hello, "apps"), err))
        return false;
    take_life();
    backdrop_open(readiness_on_news);
    clipboard_keeper_open();
    changes_open();
    graded_open();
    routes_serve(LINK_LISTEN_FD, false);
    return true;
}

static bool start_alone(struct error *err)
{
    if (!environment_text(TOKEN_VARIABLE))
        return error_set(err, ERROR_FAILED,
                         "on TCP the driver needs a control token: set " TOKEN_VARIABLE);
    AUTO_FREE char *token = xstrdup(environment_text(TOKEN_VARIABLE));
    unsetenv(TOKEN_VARIABLE);
    const char *host = setting_text(MCP_HOST);
    int64_t port;
    if (!setting_number(MCP_PORT, &port, err) || !open_modules(NULL, err))
        return false;
    int listen_fd = socket_listen_tcp(host, (int)port, err);
    if (listen_fd < 0)
        return false;
    routes_set_token(token);
    routes_serve(listen_fd, true);
    log_line("listening on %s port %d", host, socket_port(listen_fd));
    return true;
}

static void on_stop(UNUSED void *arg)
{
    loop_stop();
}

bool driver_main(UNUSED char **arguments, struct error *err)
{
    loop_on_signal(SIGTERM, on_stop, NULL);
    loop_on_signal(SIGINT, on_stop, NULL);
    if (!(link_present() ? start_inside(err) : start_alone(err)))
        return false;
    loop_run();
    desktop_close();
    return true;
}
