#include "supervisor/fleet/pending.h"

#include "supervisor/fleet/lease.h"
#include "supervisor/fleet/lifecycle.h"
#include "supervisor/fleet/snapshots.h"
#include "supervisor/fleet/spares.h"

void pending_remove(struct computer *computer, struct call *call)
{
    TAILQ_REMOVE(&computer->calls, call, link);
    computer->operator_call_count -= call->from_operator;
    actor_set_busy(&computer->actor, --computer->call_count > 0);
    if (!call->from_operator)
        lease_renew(computer);
}

/* What a start's actor needs beside the arguments. */
static json_t *describe_context(const struct computer *computer, const struct call *start)
{
    json_t *context = JSON_OBJECT({"shelf", json_text(snapshots_shelf(start->owner))},
                                  {"owner", json_string(start->owner->name)},
                                  {"ahead", json_boolean(start->ahead)});
    if (start->server_url)
        JSON_PUT(
            context,
            {"agent", JSON_OBJECT({"url", json_format("%s" ROUTE_MCP, start->server_url)},
                                  {"token", json_string(computer->policy_token)})},
            {"ports_url", json_format("%s" ROUTE_PORTS "/%s", start->server_url, computer->id)});
    return context;
}

void pending_post(struct computer *computer, struct call *call)
{
    struct error err;
    json_auto_t *body = JSON_OBJECT({"tool", json_string(call->op->name)},
                                    {"operator", json_boolean(call->from_operator)},
                                    {"style", result_style_describe(&call->sink.style)});
    if (call->op->scope == SCOPE_NEW_COMPUTER)
        JSON_PUT(body, {"context", describe_context(computer, call)});
    if (mailbox_post(&computer->actor.box,
                     (struct msg){MSG_CALL, 0, call->id, body, call->arguments}, &err))
        return;
    pending_remove(computer, call);
    bool was_start = call->op->scope == SCOPE_NEW_COMPUTER;
    call_fail(call, NULL, ERROR_RESOURCE, "The call did not reach the computer: %s.", err.text);
    if (was_start)
        lifecycle_advance(computer, EVENT_CLOSE);
}

void pending_add(struct computer *computer, struct call *call)
{
    call->computer = computer;
    call->id = ++computer->last_call_id;
    TAILQ_INSERT_TAIL(&computer->calls, call, link);
    computer->operator_call_count += call->from_operator;
    actor_set_busy(&computer->actor, ++computer->call_count > 0);
    call_report_progress(call, computer->facts);
    pending_post(computer, call);
}

void pending_fail(struct computer *computer, struct call *call, json_t *failure)
{
    const char *code = json_get_text(json_object_get(failure, "error"), "code", NULL);
    if (call->on_spare && call->sink.answer && error_code_named(code) != ERROR_CANCELLED) {
        json_decref(failure);
        spares_give_up(computer, call);
    } else if (call->op->scope == SCOPE_NEW_COMPUTER) {
        call->id = 0;
        call->failure = failure;
        TAILQ_INSERT_TAIL(&computer->waiters, call, link);
    } else {
        call_conclude(call, failure);
    }
}

json_t *pending_describe_loss(const struct computer *computer, const char *applied)
{
    struct error err;
    error_fill(&err, ERROR_FAILED, LOSS_FORMAT, computer->cause);
    return outcome_of_error(&err, JSON_OBJECT({"applied", json_text(applied)}));
}

void pending_fail_all(struct computer *computer)
{
    struct error cut;
    error_fill(&cut, ERROR_CANCELLED, CUT_OFF_TEXT);
    for (struct call *call; (call = TAILQ_FIRST(&computer->calls));) {
        pending_remove(computer, call);
        pending_fail(computer, call,
                     computer->cause ? pending_describe_loss(computer, "unknown")
                                     : outcome_of_error(
                                           &cut, JSON_OBJECT({"applied", json_string("unknown")})));
    }
}

static void add_cleanup_failure(json_t *failure, const json_t *cleanup, const char *id)
{
    json_t *error = json_object_get(failure, "error");
    json_t *details = json_object_get(error, "details");
    const char *code = json_get_text(error, "code", "");
    const char *reason = json_get_text(cleanup, "message", "");
    json_object_update_missing(details, json_object_get(cleanup, "details"));
    JSON_PUT(details, {"execution_failure", json_text(code)}, {"cleanup_reason", json_text(reason)},
             {"computer_id", json_text(id)},
             {"diagnostics", JSON_OBJECT({"computer_id", json_text(id)})});
    JSON_PUT(error, {"category", json_string(error_kind(error_code_named(code))->category)},
             {"code", json_text(error_kind(ERROR_CLEANUP_INCOMPLETE)->name)},
             {"message", json_format("%s %s Its computer_id is %s.",
                                     json_get_text(error, "message", ""), reason, id)});
}

static void answer_waiter(struct computer *computer, struct call *call, json_t *teardown)
{
    json_t *error = json_object_get(teardown, "error");
    if (call->failure) {
        json_t *details = json_object_get(json_object_get(call->failure, "error"), "details");
        JSON_COPY_MEMBERS(details, teardown, "captured_output");
        JSON_PUT(details, {"cleanup", json_string(error ? "incomplete" : "complete")});
        if (error)
            add_cleanup_failure(call->failure, error, computer->id);
        call_conclude(call, json_incref(call->failure));
    } else {
        call_conclude(call, JSON_OBJECT(JSON_COPY(teardown, error ? "error" : "result")));
    }
    if (!error)
        free(TAKE(computer->cause));
}

void pending_answer_waiters(struct computer *computer)
{
    for (struct call *call; (call = TAILQ_FIRST(&computer->waiters));) {
        TAILQ_REMOVE(&computer->waiters, call, link);
        answer_waiter(computer, call, computer->end);
    }
    timer_start(&computer->pause, 0, computer->on_rest, computer);
}
