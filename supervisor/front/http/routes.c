#include "supervisor/front/http/routes.h"

#include <strings.h>

#include "proto/text.h"

#define BEARER "Bearer "

static const struct route {
    const char *method; /* NULL for any */
    const char *path;   /* one that ends in a slash takes all below it */
    route_fn *serve;
    bool for_policies;
} routes[] = {
    {"POST", ROUTE_MCP, serve_mcp, true},       {"PUT", ROUTE_FILES, serve_upload},
    {"GET", ROUTE_FILES, serve_listing},        {"GET", ROUTE_FILES "/", serve_download},
    {"DELETE", ROUTE_FILES "/", serve_removal}, {NULL, ROUTE_PORTS "/", serve_port},
    {"GET", "/metrics", serve_metrics},
};

static const struct sites *our_sites;
static bool draining;

/* What follows the path in the target, or NULL if that is another. */
static const char *match(const char *target, const char *path)
{
    if (strncmp(target, path, strlen(path)) != 0)
        return NULL;
    const char *rest = target + strlen(path);
    return text_ends(path, "/") || !*rest || *rest == '?' ? rest : NULL;
}

static bool identify(struct visit *visit)
{
    const char *given = http_request_header(connection_request(visit->connection), "Authorization");
    const char *token =
        given && strncasecmp(given, BEARER, strlen(BEARER)) == 0 ? given + strlen(BEARER) : NULL;
    if (token && accounts_find(token + strspn(token, " "), &visit->bearer))
        return true;
    connection_add_header(visit->connection, "WWW-Authenticate",
                          token ? "Bearer error=\"invalid_token\"" : "Bearer");
    connection_refuse(visit->connection, HTTP_STATUS_UNAUTHORIZED, "%s",
                      token ? "This server does not know the token. One that a start returned ends "
                              "with its computer."
                            : "Send the header \"Authorization: Bearer TOKEN\".");
    return false;
}

static void dispatch(struct visit *visit)
{
    const struct http_request *request = connection_request(visit->connection);
    AUTO_WORDS struct words methods = {0};
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (!(visit->rest = match(request->target.data, route->path)))
            continue;
        if (visit->bearer.policy_of && !route->for_policies) {
            connection_refuse(visit->connection, HTTP_STATUS_FORBIDDEN,
                              "This token can only drive its computer, at " ROUTE_MCP ".");
            return;
        }
        if (!route->method || text_is(request->method, route->method)) {
            route->serve(visit);
            return;
        }
        words_add(&methods, route->method);
    }
    AUTO_FREE char *allowed = words_join(words_list(&methods), ", ");
    if (methods.count == 0) {
        connection_refuse(visit->connection, HTTP_STATUS_NOT_FOUND,
                          "There is nothing at this path. MCP is at " ROUTE_MCP ".");
        return;
    }
    connection_add_header(visit->connection, "Allow", allowed);
    connection_refuse(visit->connection, HTTP_STATUS_METHOD_NOT_ALLOWED, "This path takes only %s.",
                      allowed);
}

static void on_request(struct connection *connection)
{
    struct error err;
    const struct http_request *request = connection_request(connection);
    AUTO_FREE char *url = sites_admit(our_sites, request, &err);
    struct visit visit = {connection, .server_url = url};
    /* A balancer's probe often has no Host of ours, and learns only that something listens. */
    if (match(request->target.data, "/healthz") && (url || !http_request_header(request, "Origin")))
        connection_reply_json(connection,
                              draining ? HTTP_STATUS_SERVICE_UNAVAILABLE : HTTP_STATUS_OK,
                              JSON_OBJECT({"status", json_string(draining ? "draining" : "ok")}));
    else if (!url)
        connection_refuse(connection, HTTP_STATUS_FORBIDDEN, "%s", err.text);
    else if (identify(&visit) &&
             connection_join(connection, visit.bearer.policy_of ? &visit.bearer.account->policies
                                                                : &visit.bearer.account->clients))
        dispatch(&visit);
}

void routes_open(const struct sites *sites, int listen_fd)
{
    our_sites = sites;
    connections_listen(listen_fd, on_request);
}

void routes_drain(void)
{
    draining = true;
}
