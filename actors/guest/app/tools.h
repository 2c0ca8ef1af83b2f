/* The app's own tools. Each is a command that reads JSON on stdin, and prints JSON. */
#pragma once

#include "actors/runtime/http/http_server.h"

/* As MCP lists them, in a new array. */
json_t *tools_list(void);

void tools_serve_mcp(struct exchange *exchange);
