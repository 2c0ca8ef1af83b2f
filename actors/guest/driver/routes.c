#include "actors/guest/driver/routes.h"

#include <strings.h>

#include "actors/guest/driver/apps.h"
#include "actors/guest/driver/desktop.h"
#include "actors/guest/driver/files.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/protocol/data.h"
#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/reply.h"
#include "proto/text.h"

static char *control_token;
static bool refuses_browsers;

static void serve_data(struct exchange *exchange)
{
    struct data_call *call = data_accept(exchange, DATA_RESET); /* only apps can be reset */
    struct error err = {0};
    AUTO_WORDS struct words asked = {0}, of_apps = {0};
    if (call && call->method == DATA_GET) {
        json_to_words(json_object_get(call->params, "paths"), &asked);
        apps_list_paths(&of_apps);
        data_send_files(call, asked.count > 0 ? &asked : &settings.data_paths, &of_apps);
    } else if (call && data_write_parts(call, &err)) {
        data_succeed(call);
    } else if (call) {
        data_fail(call, &err);
    }
}

static void serve_extension(struct exchange *exchange)
{
    if (!extension_route(exchange))
        reply_refusal(exchange, ERROR_TARGET_UNAVAILABLE, "there is no route %.200s",
                      exchange_path(exchange));
}

/* The first match serves. A path that ends in a slash stands for all that begin with it. */
static const struct route {
    const char *path;
    bool open; /* needs no token */
    void (*serve)(struct exchange *exchange);
} routes[] = {
    {CARD_MCP_PATH, true, desktop_serve_mcp},   {CARD_PATH, true, apps_serve_card},
    {CARD_DATA_PATH, false, serve_data},        {FILES_PATH, false, files_serve},
    {APPS_PROXY_PATH, false, apps_serve_proxy}, {"/", false, serve_extension},
};

static const struct route *find_route(const char *path)
{
    const struct route *route = routes;
    for (; route < &routes[COUNT_OF(routes) - 1]; route++)
        if (text_ends(route->path, "/") ? text_starts(path, route->path)
                                        : text_is(path, route->path))
            break;
    return route;
}

static bool has_token(const struct exchange *exchange)
{
    static const char scheme[] = "Bearer ";
    const char *header = exchange_header(exchange, "Authorization");
    if (!header || !control_token || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return false;
    const char *given = header + strlen(scheme);
    return strlen(given) == strlen(control_token) && text_starts_with_secret(given, control_token);
}

static void on_request(UNUSED void *arg, struct exchange *exchange)
{
    const struct route *route = find_route(exchange_path(exchange));
    /* /mcp takes no token, so without this any web page could drive the desktop. */
    if (refuses_browsers && exchange_header(exchange, "Origin"))
        reply_refusal(exchange, ERROR_PERMISSION_DENIED, "requests from a web page are refused");
    else if (!route->open && !has_token(exchange))
        reply_refusal(exchange, ERROR_UNAUTHORIZED,
                      "this route needs the control token, as 'Authorization: Bearer <token>'");
    else
        route->serve(exchange);
}

void routes_set_token(const char *token)
{
    free(control_token);
    control_token = xstrdup(token);
}

void routes_serve(int listen_fd, bool on_tcp)
{
    refuses_browsers = on_tcp;
    http_serve(listen_fd, LIMIT_BODY_BYTES, on_request, NULL);
}
