/* What MCP's Streamable HTTP asks of a server, in both eras. It does no I/O. */
#pragma once

#include "proto/json.h"

/* A POST's MCP-Protocol-Version, Mcp-Method and Mcp-Name. Each may be NULL. */
struct mcp_headers {
    const char *version, *method, *name;
};

/* Whether the message is of the era that has no `initialize`. */
bool mcp_http_is_modern(const json_t *message);

/* NULL if the headers suit the message; else the error to reply with, as a new message. */
json_t *mcp_http_check(const struct mcp_headers *headers, const json_t *message);

/* The status that goes with a reply. */
int mcp_http_status(const json_t *reply, bool modern);
