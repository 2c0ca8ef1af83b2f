/* The names by which the server may be reached. A page in a browser can send requests anywhere, and
 * can have its own name lead here; but it cannot hide either from the Host and Origin headers. */
#pragma once

#include "actors/runtime/http/http_request.h"
#include "proto/error.h"

struct sites {
    struct words names; /* beside localhost and the loopback addresses */
    bool any_address;   /* off loopback, clients may come by any address that is forwarded here */
    bool has_tls;
};

/* Splits HOST or HOST:PORT, whose host may be in brackets, and gives that without them, for the
 * caller to free. The port is -1 if there is none. NULL for anything else. */
char *sites_split(const char *authority, int *port);

bool sites_is_loopback(const char *host);

/* The server's URL as this client knows it, which the caller frees; or NULL for a foreign one. */
char *sites_admit(const struct sites *sites, const struct http_request *request, struct error *err);
