/* The driver's tools, at /mcp. */
#include "actors/guest/protocol/endpoint.h"
#include "actors/guest/driver/desktop.h"
#include "actors/guest/driver/tools/run.h"

static json_t *list(void)
{
    return tool_catalogue(true);
}

static bool call(struct exchange *exchange, json_t *id, const char *name, json_t *arguments)
{
    const struct tool *tool = tool_find(name);
    if (tool)
        tool_run_start(exchange, id, tool, arguments);
    return tool != NULL;
}

void desktop_serve_mcp(struct exchange *exchange)
{
    endpoint_serve(&(struct endpoint){"carrel-driver", list, call}, exchange);
}
