#include "supervisor/pending.h"

#include "proto/text.h"
#include "supervisor/lifecycle.h"

void pending_remove(struct computer *computer, struct call *call)
{
    TAILQ_REMOVE(&computer->calls, call, link);
    actor_set_busy(&computer->actor, --computer->call_count > 0);
}

void pending_post(struct computer *computer, struct call *call)
{
    struct error err;
    AUTO_MSG struct msg msg = {.type = MSG_CALL, .id = call->id};
    msg.body = json_pack("{sssO?sb}", "tool", call->tool, "arguments", call->arguments, "operator",
                         call->asker.is_operator);
    if (actor_post(&computer->actor, &msg, &err))
        return;
    pending_remove(computer, call);
    bool was_start = text_is(call->tool, CALL_START);
    call_fail(call, NULL, ERROR_RESOURCE, "The call did not reach the computer: %s.", err.text);
    if (was_start)
        lifecycle_advance(computer, EVENT_CLOSE);
}

void pending_add(struct computer *computer, struct call *call)
{
    call->computer = computer;
    call->id = ++computer->last_call_id;
    TAILQ_INSERT_TAIL(&computer->calls, call, link);
    actor_set_busy(&computer->actor, ++computer->call_count > 0);
    call_report_progress(call, computer->facts);
    pending_post(computer, call);
}

void pending_fail(struct computer *computer, struct call *call, json_t *failure)
{
    if (text_is(call->tool, CALL_START)) {
        call->id = 0;
        call->failure = failure;
        TAILQ_INSERT_TAIL(&computer->waiters, call, link);
    } else {
        call_answer_with(call, failure);
    }
}

json_t *pending_describe_loss(const struct computer *computer, const char *applied)
{
    struct error err;
    error_fill(&err, ERROR_FAILED, LOSS_FORMAT, computer->cause);
    return answer_failure(&err, json_pack("{ss}", "applied", applied));
}

void pending_fail_all(struct computer *computer)
{
    struct error cut;
    error_fill(&cut, ERROR_CANCELLED, CUT_OFF_TEXT);
    for (struct call *call; (call = TAILQ_FIRST(&computer->calls));) {
        pending_remove(computer, call);
        pending_fail(computer, call,
                     computer->cause
                         ? pending_describe_loss(computer, "unknown")
                         : answer_failure(&cut, json_pack("{ss}", "applied", "unknown")));
    }
}

static void add_cleanup_failure(json_t *failure, const json_t *cleanup, const char *id)
{
    json_t *error = json_object_get(failure, "error");
    json_t *details = json_object_get(error, "details");
    const char *code = json_get_text(error, "code", "");
    const char *reason = json_get_text(cleanup, "message", "");
    json_object_update_missing(details, json_object_get(cleanup, "details"));
    json_object_update_new(details,
                           json_pack("{sssssss{ss}}", "execution_failure", code, "cleanup_reason",
                                     reason, "computer_id", id, "diagnostics", "computer_id", id));
    json_object_update_new(
        error, json_pack("{ss*ssso}", "category", error_kind(error_code_named(code))->category,
                         "code", error_kind(ERROR_CLEANUP_INCOMPLETE)->name, "message",
                         json_format("%s %s Its computer_id is %s.",
                                     json_get_text(error, "message", ""), reason, id)));
}

static void answer_waiter(struct computer *computer, struct call *call, json_t *teardown)
{
    json_t *error = json_object_get(teardown, "error");
    if (call->failure) {
        json_t *details = json_object_get(json_object_get(call->failure, "error"), "details");
        json_copy_member(details, teardown, "captured_output");
        json_object_set_new(details, "cleanup", json_string(error ? "incomplete" : "complete"));
        if (error)
            add_cleanup_failure(call->failure, error, computer->id);
        call_answer_with(call, json_incref(call->failure));
    } else {
        call_answer_with(call,
                         error ? json_pack("{sO}", "error", error)
                               : json_pack("{sO}", "result", json_object_get(teardown, "result")));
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
