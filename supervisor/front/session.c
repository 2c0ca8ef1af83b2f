#include "supervisor/front/session.h"

#include "proto/settings.h"
#include "proto/text.h"
#include "supervisor/fleet/keys.h"
#include "supervisor/fleet/lease.h"
#include "supervisor/fleet/paths.h"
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
    struct call *work = call->work;
    (work->awaited ? keys_cancel : router_cancel)(work);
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
    if (session->is_policy)
        session->mcp.caller = CALLER_POLICY;
    mcp_server_open(&session->mcp);
}

static bool is_operator(const struct session *session)
{
    return session->computer_id && !session->is_policy;
}

/* The arguments as they came, with the session's own computer where it has one. An operator's takes
 * the place of any other; a policy that names another is refused. */
static json_t *address(const struct session *session, const json_t *arguments)
{
    if (!session->computer_id)
        return json_incref((json_t *)arguments);
    json_t *bound = JSON_OBJECT({"computer_id", json_string(session->computer_id)});
    json_object_update_missing(bound, (json_t *)arguments);
    if (session->is_policy && json_get_text(arguments, "computer_id", NULL))
        JSON_COPY_MEMBERS(bound, arguments, "computer_id");
    return bound;
}

static struct computer *find_computer(const struct session *session, const json_t *arguments)
{
    const char *id = json_get_text(arguments, "computer_id", "");
    return !session->computer_id || text_is(id, session->computer_id)
               ? router_find(session->owner, id)
               : NULL;
}

void session_submit(struct session *session, const struct op *op, const json_t *arguments,
                    const struct sink *sink, void **named)
{
    struct error err;
    const struct op *offered = op_as_offered(op, session->mcp.caller);
    json_auto_t *given = address(session, arguments), *details = NULL;
    struct computer *computer = find_computer(session, given);
    json_auto_t *strict = op_check(offered, given, &details, &err);
    if (!strict && op->logs_excess && computer)
        strict = schema_check(&offered->arguments, given, SCHEMA_UNBOUNDED, NULL, NULL);
    json_auto_t *key = json_member(strict, "request_key");
    json_object_del(strict, "request_key");
    bool names_files = false;
    bool valid = strict && (is_operator(session) ||
                            paths_admit(session->owner, op, strict, &names_files, &err));

    struct call *call = call_new(session->owner, op, strict);
    call_await(call, sink, &session->calls);
    call->from_operator = is_operator(session);
    call->names_files = names_files;
    if (session->server_url && op->scope == SCOPE_NEW_COMPUTER)
        call->server_url = xstrdup(session->server_url);
    if (named)
        *named = call;
    if (computer && !call->from_operator)
        lease_renew(computer);
    if (!valid)
        call_conclude(call, outcome_of_error(&err, TAKE(details)));
    else if (key)
        keys_route(call, computer, json_string_value(key),
                   session->is_policy ? session->computer_id : NULL);
    else
        router_route(call, computer);
}

void session_cancel_unkeyed(struct session *session)
{
    struct call *call = LIST_FIRST(&session->calls);
    while (call) {
        if (call->awaited) {
            call = LIST_NEXT(call, of_session);
            continue;
        }
        struct sink sink = call->sink;
        router_cancel(call);
        sink.answer(sink.arg, NULL);
        call = LIST_FIRST(&session->calls); /* a cancel may have answered others */
    }
}

void session_close(struct session *session)
{
    for (struct call *call; (call = LIST_FIRST(&session->calls));) {
        struct sink sink = call->sink;
        call_abandon(call);
        sink.answer(sink.arg, NULL);
    }
}
