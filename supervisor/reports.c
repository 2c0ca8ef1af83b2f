#include "supervisor/reports.h"

#include "proto/text.h"
#include "supervisor/lifecycle.h"
#include "supervisor/pending.h"

#define LIMIT_FACT_BYTES (8 * KIB)

static bool on_status(struct computer *computer, struct msg *msg, struct error *err)
{
    static const char *const texts[] = {"phase", "line", "environment", "provider", "base"};
    static const char *const numbers[] = {"helper_pid", "action_count"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const json_t *value = json_object_get(msg->body, texts[i]);
        if (value && (!json_is_string(value) || json_string_length(value) > LIMIT_FACT_BYTES))
            return error_set(err, ERROR_FAILED, "its status has a bad %s", texts[i]);
        json_copy_member(computer->facts, msg->body, texts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (json_get_int(msg->body, numbers[i], -1) >= 0)
            json_copy_member(computer->facts, msg->body, numbers[i]);
    return true;
}

static void on_start_answered(struct computer *computer, struct call *call, struct msg *msg)
{
    struct error err;
    if (json_object_get(msg->body, "error")) {
        pending_fail(computer, call, TAKE(msg->body));
        lifecycle_advance(computer, EVENT_CLOSE);
    } else if (computer->state != COMPUTER_STARTING) {
        error_fill(&err, ERROR_CANCELLED, "The computer was closed as it started.");
        pending_fail(computer, call, answer_failure(&err, NULL));
    } else {
        lifecycle_advance(computer, EVENT_STARTED);
        call_answer(call, msg);
    }
}

static bool on_answer(struct computer *computer, struct msg *msg, struct error *err)
{
    struct call *call;
    TAILQ_FOREACH (call, &computer->calls, link)
        if (call->id == msg->id)
            break;
    if (!call)
        return error_set(err, ERROR_FAILED, "it answered a call that it does not have");
    if (!answer_check(msg, err) || !on_status(computer, msg, err))
        return false;
    pending_remove(computer, call);
    if (text_is(call->tool, CALL_START)) {
        on_start_answered(computer, call, msg);
    } else if (text_is(call->tool, CALL_CLOSE)) {
        call_answer(call, NULL);
        lifecycle_conclude_close(computer, TAKE(msg->body));
    } else {
        call_answer(call, msg);
    }
    return true;
}

static bool on_lost(struct computer *computer, struct msg *msg, UNUSED struct error *err)
{
    lifecycle_lose(computer, json_get_text(msg->body, "cause", "its actor gave no cause"));
    return true;
}

static bool on_release(struct computer *computer, UNUSED struct msg *msg, struct error *err)
{
    if (computer->state != COMPUTER_CLOSING)
        return error_set(err, ERROR_FAILED, "it would end a computer that is not being closed");
    folder_cut_lifeline(&computer->folder);
    return true;
}

bool reports_receive(void *computer, struct msg *msg, struct error *err)
{
    static bool (*const routes[MSG_TYPE_COUNT])(struct computer *, struct msg *, struct error *) = {
        [MSG_ANSWER] = on_answer,
        [MSG_STATUS] = on_status,
        [MSG_LOST] = on_lost,
        [MSG_RELEASE] = on_release,
    };
    return routes[msg->type]
               ? routes[msg->type](computer, msg, err)
               : error_set(err, ERROR_FAILED, "it sent a %s, which is not its to send",
                           msg_type_name(msg->type));
}
