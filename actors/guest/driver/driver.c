/* The driver's start: alone on TCP, or inside a computer under init. */
#include <signal.h>

#include "actors/guest/driver/desktop.h"
#include "actors/guest/driver/inspect/inspect.h"
#include "actors/guest/driver/recording/methods.h"
#include "actors/guest/driver/routes.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/protocol/extension.h"
#include "actors/guest/roles.h"
#include "actors/runtime/log.h"
#include "actors/runtime/places.h"

#define TOKEN_VARIABLE "AGENTENV_CONTROL_TOKEN"
#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT 18765

static json_t *answer_status(UNUSED const json_t *params, UNUSED struct error *err)
{
    json_t *checks = json_array();
    desktop_check(checks);
    bool ready = true;
    for (size_t i = 0; i < json_array_size(checks); i++)
        ready &= json_get_bool(json_array_get(checks, i), "ok");
    return json_pack("{sbso}", "ready", ready, "checks", checks);
}

static const struct extension ready_extension = {
    .uri = "urn:agentenv:computer-ready/v1",
    .description = "Whether the computer is ready, check by check.",
    .methods =
        (const struct method[]){{.name = "status", .verb = "GET", .answer = answer_status}, {0}},
};

static void on_stop(UNUSED void *arg)
{
    loop_stop();
}

bool driver_main(UNUSED char **arguments, struct error *err)
{
    if (!setting_text(TOKEN_VARIABLE))
        return error_set(err, ERROR_FAILED,
                         "on TCP the driver needs a control token: set " TOKEN_VARIABLE);
    AUTO_FREE char *token = xstrdup(setting_text(TOKEN_VARIABLE));
    unsetenv(TOKEN_VARIABLE);
    const char *host = setting_text("MCP_HOST") ? setting_text("MCP_HOST") : DEFAULT_HOST;
    int64_t port = DEFAULT_PORT;
    loop_on_signal(SIGTERM, on_stop, NULL);
    loop_on_signal(SIGINT, on_stop, NULL);
    if (!setting_number("MCP_PORT", 0, UINT16_MAX, &port, err) || !settings_load(err) ||
        !desktop_open(err))
        return false;
    inspect_open();
    recording_open();
    extension_add(&ready_extension);
    int listen_fd = http_listen_tcp(host, (int)port, err);
    if (listen_fd < 0)
        return false;
    routes_serve(listen_fd, token, true);
    log_line("listening on %s port %d", host, http_listen_port(listen_fd));
    loop_run();
    desktop_close();
    return true;
}
