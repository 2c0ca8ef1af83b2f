/* One call of a tool, from its arguments to its reply. */
#pragma once

#include "actors/guest/driver/tools/tool.h"
#include "actors/runtime/http/http_server.h"

/* Answers the exchange, now or later. If the client hangs up first, the call stops. The id and the
 * arguments, which may be NULL, are borrowed. */
void tool_run_start(struct exchange *exchange, json_t *id, const struct tool *tool,
                    const json_t *arguments);
