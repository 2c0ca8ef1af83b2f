#include "supervisor/front.h"

#include <strings.h>

#include "actors/runtime/places.h"
#include "mcp/result.h"
#include "mcp/server.h"
#include "supervisor/client.h"
#include "supervisor/fleet.h"

static void on_answer(void *mcp_call, const struct msg *answer)
{
    mcp_call_answer(mcp_call, answer);
}

static void on_progress(void *mcp_call, const char *message)
{
    if (!client_is_behind())
        mcp_call_progress(mcp_call, message);
}

static void on_call(struct mcp_call *mcp_call)
{
    const struct asker asker = {mcp_call, on_answer, mcp_call->progress_token ? on_progress : NULL};
    struct call *call = call_new(mcp_call->tool->name, mcp_call->arguments, mcp_call->size, &asker);
    mcp_call->owner = call;
    fleet_route(call);
}

static void on_cancel(struct mcp_call *mcp_call)
{
    computer_cancel(mcp_call->owner);
}

static struct mcp_server server = {.send = client_send, .call = on_call, .cancel = on_cancel};

static void on_input(const char *bytes, size_t size)
{
    mcp_server_feed(&server, bytes, size);
}

static void on_client_gone(void)
{
    mcp_server_end(&server);
    front_shut_down();
}

static bool read_budget(struct error *err)
{
    const char *ours = "CARREL_MAX_RESPONSE_BYTES";
    int64_t budget = DEFAULT_RESPONSE_BYTES;
    bool ok = setting_number(setting_text(ours) ? ours : "REA_MCP_MAX_RESPONSE_BYTES",
                             LIMIT_LEAST_RESPONSE_BYTES, (INT64_C(1) << 53) - 1, &budget, err);
    server.budget = (size_t)budget;
    return ok;
}

static bool read_structured(struct error *err)
{
    static const char *const names[] = {
        [STRUCTURED_AUTO] = "auto", [STRUCTURED_ALWAYS] = "always", [STRUCTURED_NEVER] = "never"};
    const char *choice = setting_text("CARREL_STRUCTURED_CONTENT");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        server.structured = (enum structured_content)i;
        if (!choice || strcasecmp(choice, names[i]) == 0)
            return true;
    }
    return error_set(err, ERROR_UNAVAILABLE,
                     "CARREL_STRUCTURED_CONTENT is \"%s\". Set it to auto, always or never.",
                     choice);
}

bool front_open(struct error *err)
{
    if (!read_budget(err) || !read_structured(err))
        return false;
    mcp_server_open(&server);
    client_open(&(struct client_events){on_input, on_client_gone, fleet_hold});
    return true;
}

static void on_flushed(UNUSED void *arg)
{
    loop_stop();
}

static void on_fleet_closed(UNUSED void *arg)
{
    client_close(on_flushed);
}

void front_shut_down(void)
{
    client_stop_reading();
    fleet_close(on_fleet_closed);
}
