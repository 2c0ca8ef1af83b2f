#include "actors/guest/driver/desktop.h"

#include "actors/guest/protocol/reply.h"

bool desktop_open(UNUSED struct error *err)
{
    return true;
}

void desktop_serve_mcp(struct exchange *exchange)
{
    reply_refusal(exchange, ERROR_UNSUPPORTED, "this driver has no tools");
}

json_t *desktop_tools(void)
{
    return json_array();
}

void desktop_check(UNUSED json_t *checks)
{
}
