/* /mcp: MCP over HTTP at its plainest. Replies are JSON, and there are no sessions. */
#pragma once

#include "actors/runtime/http/http_server.h"

struct endpoint {
    const char *name;
    json_t *(*list)(void); /* its tools, as a new array */

    /* Answers now or later. False, having done nothing, if there is no such tool. All is lent. */
    bool (*call)(struct exchange *exchange, json_t *id, const char *tool, json_t *arguments);
};

void endpoint_serve(const struct endpoint *endpoint, struct exchange *exchange);

/* The result of a call, with that text, as a new object. It takes the text. */
json_t *endpoint_result(json_t *text, bool is_error);
