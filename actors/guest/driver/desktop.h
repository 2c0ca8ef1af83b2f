/* The driver's X and MCP side, as the rest of the driver sees it. */
#pragma once

#include "actors/runtime/http/http_server.h"

/* Connects to $DISPLAY, and adds the extensions that depend on it, computer/v1 among them. The
 * settings are loaded by then, and nothing is served before it returns. */
bool desktop_open(struct error *err);

void desktop_release_input(void);

/* Leaves the display as it was found: nothing held, and the keyboard's own map. */
void desktop_close(void);

/* Serves a request for /mcp, whatever its verb. */
void desktop_serve_mcp(struct exchange *exchange);

/* The card's list of tools, as a new array. */
json_t *desktop_tools(void);

/* Runs the readiness checks display, capture and xtest, and appends {name, ok, detail} for each. */
void desktop_check(json_t *checks);
