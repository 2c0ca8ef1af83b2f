#include "supervisor/front/http/sites.h"

#include <arpa/inet.h>
#include <strings.h>

#include <bsd/stdlib.h>

#include "proto/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

char *sites_split(const char *authority, int *port)
{
    bool bracketed = authority[0] == '[';
    const char *host = authority + bracketed, *problem = NULL;
    size_t size = strspn(host, bracketed ? "0123456789abcdefABCDEF:." : NAME_CHARACTERS);
    if (size == 0 || (bracketed && host[size] != ']'))
        return NULL;
    const char *rest = host + size + bracketed;
    if (*rest && (*rest != ':' || rest[1 + strspn(rest + 1, "0123456789")]))
        return NULL;
    *port = *rest ? (int)strtonum(rest + 1, 0, UINT16_MAX, &problem) : -1;
    return problem ? NULL : xstrndup(host, size);
}

bool sites_is_loopback(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    return strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &four) == 1 &&
            ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

static bool is_ours(const struct sites *sites, const char *authority)
{
    int port;
    struct in6_addr address;
    AUTO_FREE char *host = sites_split(authority, &port);
    if (!host)
        return false;
    for (size_t i = 0; i < sites->names.count; i++)
        if (strcasecmp(host, sites->names.items[i]) == 0)
            return true;
    return sites_is_loopback(host) ||
           (sites->any_address &&
            inet_pton(authority[0] == '[' ? AF_INET6 : AF_INET, host, &address) == 1);
}

char *sites_admit(const struct sites *sites, const struct http_request *request, struct error *err)
{
    const char *host = http_request_header(request, "Host"),
               *origin = http_request_header(request, "Origin");
    if (!host || !is_ours(sites, host))
        return error_null(err, ERROR_PERMISSION_DENIED,
                          "The Host \"%.100s\" is not a name of this server. Its operator can add "
                          "one with --allow-host.",
                          host ? host : "");
    bool secure =
        sites->has_tls || text_is(http_request_header(request, "X-Forwarded-Proto"), "https");
    AUTO_FREE char *url = xformat("%s://%s", secure ? "https" : "http", host);
    if (origin && strcasecmp(origin, url) != 0)
        return error_null(
            err, ERROR_PERMISSION_DENIED,
            "The Origin \"%.100s\" is not this server, and other sites' pages are not served.",
            origin);
    return TAKE(url);
}
