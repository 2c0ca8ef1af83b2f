/* What the server has at each path. Every request but one for /healthz needs a token. */
#pragma once

#include "supervisor/front/http/accounts.h"
#include "supervisor/front/http/sites.h"

/* A request whose head has been admitted. All is lent for the length of the call. */
struct visit {
    struct connection *connection;
    struct bearer bearer;
    const char *server_url;
    const char *rest; /* of its target after the route's own path, with the query; not decoded */
};

typedef void route_fn(const struct visit *visit);
route_fn serve_mcp, serve_upload, serve_download, serve_listing, serve_removal, serve_port,
    serve_metrics;

/* `sites` must last. */
void routes_open(const struct sites *sites, int listen_fd);

/* From now on /healthz says that the server is going. */
void routes_drain(void);

/* The host's path of the owner's file that the visit names, which the caller frees. Or NULL, having
 * refused it, if there is none. */
char *routes_find_file(const struct visit *visit);
