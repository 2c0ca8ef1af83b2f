#include "supervisor/front/session.h"

#include "proto/settings.h"
#include "supervisor/fleet/router.h"

static void on_answer(void *mcp_call, struct buf *result)
{
    mcp_call_answer(mcp_call, result);
}

static void on_progress(void *mcp_call, const char *message)
{
    mcp_call_progress(mcp_call, message);
}

static void on_call(struct mcp_call *call, const json_t *arguments)
{
    const struct sink sink = {call, on_answer, call->progress_token ? on_progress : NULL,
                              call->style};
    session_submit(call->server->arg, call->op, arguments, &sink, &call->work);
}

static void on_cancel(struct mcp_call *call)
{
    router_cancel(call->work);
}

static struct mcp_server model = {on_call, on_cancel};

bool session_configure(struct error *err)
{
    int64_t budget, structured, tools;
    if (!setting_number(setting_is_given(CARREL_MAX_RESPONSE_BYTES) ? CARREL_MAX_RESPONSE_BYTES
                                                                    : REA_MCP_MAX_RESPONSE_BYTES,
                        &budget, err) ||
        !setting_number(CARREL_STRUCTURED_CONTENT, &structured, err) ||
        !setting_number(CARREL_TOOLS, &tools, err))
        return false;
    model.budget = MIN((size_t)budget, LIMIT_BLOB_BYTES);
    model.structured = (enum structured_content)structured;
    model.caller = tools ? CALLER_DRIVING_AGENT : CALLER_AGENT;
    return true;
}

void session_open(struct session *session)
{
    session->mcp = model;
    session->mcp.arg = session;
    mcp_server_open(&session->mcp);
}

void session_submit(struct session *session, const struct op *op, const json_t *arguments,
                    const struct sink *sink, void **named)
{
    json_auto_t *bound = session->computer_id
                             ? JSON_OBJECT({"computer_id", json_string(session->computer_id)})
                             : NULL;
    json_object_update_missing(bound, (json_t *)arguments);
    struct error err;
    json_auto_t *details = NULL;
    const json_t *given = bound ? bound : arguments;
    struct computer *computer =
        router_find(session->owner, json_get_text(given, "computer_id", ""));
    json_auto_t *strict = op_check(op, given, &details, &err);
    if (!strict && op->logs_excess && computer)
        strict = schema_check(&op->arguments, given, SCHEMA_UNBOUNDED, NULL, NULL);
    struct call *call = call_new(op, strict);
    call_await(call, sink, session->owner, &session->calls);
    call->from_operator = bound != NULL;
    if (named)
        *named = call;
    if (strict)
        router_route(call, computer);
    else
        call_conclude(call, outcome_of_error(&err, TAKE(details)));
}

void session_close(struct session *session)
{
    for (struct call *call; (call = LIST_FIRST(&session->calls));) {
        struct sink sink = call->sink;
        call_abandon(call);
        sink.answer(sink.arg, NULL);
    }
}
