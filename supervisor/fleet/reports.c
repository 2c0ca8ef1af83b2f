/* What an actor tells the supervisor. None of it is trusted. */
#include "proto/text.h"
#include "supervisor/fleet/lifecycle.h"
#include "supervisor/fleet/pending.h"
#include "supervisor/fleet/spares.h"

#define LIMIT_FACT_BYTES (8 * KIB)
#define LIMIT_PLAIN_OUTCOME_BYTES (256 * KIB)

static bool on_status(struct computer *computer, struct msg *msg, struct error *err)
{
    static const char *const texts[] = {"phase", "line", COMPUTER_FACTS};
    static const char *const numbers[] = {"helper_pid", "action_count", "spares"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const json_t *value = json_object_get(msg->body, texts[i]);
        if (value && (!json_is_string(value) || json_string_length(value) > LIMIT_FACT_BYTES))
            return error_set(err, ERROR_FAILED, "its status has a bad %s", texts[i]);
        JSON_COPY_MEMBERS(computer->facts, msg->body, texts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (json_get_int(msg->body, numbers[i], -1) >= 0)
            JSON_COPY_MEMBERS(computer->facts, msg->body, numbers[i]);
    if (json_object_size(json_object_get(msg->body, "ports")) > 0)
        JSON_COPY_MEMBERS(computer->facts, msg->body, "ports");
    return true;
}

static void on_start_answered(struct computer *computer, struct call *call, json_t *failure,
                              struct buf *finished)
{
    struct error err;
    if (failure) {
        pending_fail(computer, call, failure);
        lifecycle_advance(computer, EVENT_CLOSE);
    } else if (computer->state != COMPUTER_STARTING) {
        error_fill(&err, ERROR_CANCELLED, "The computer was closed as it started.");
        pending_fail(computer, call, outcome_of_error(&err, NULL));
    } else if (call->ahead) {
        call_answer(call, finished);
    } else {
        lifecycle_advance(computer, EVENT_STARTED);
        spares_follow(computer, call);
        call_answer(call, finished);
    }
}

/* A close and a failed start are answered with a plain outcome, since we add to those. */
static json_t *read_outcome(const struct call *call, const struct buf *blob)
{
    json_auto_t *outcome =
        blob->size <= LIMIT_PLAIN_OUTCOME_BYTES ? json_parse(blob->data, blob->size) : NULL;
    bool due = call->op->scope == SCOPE_ENDING ||
               (call->op->scope == SCOPE_NEW_COMPUTER && json_object_get(outcome, "error"));
    return due && outcome_is_sound(outcome, NULL) ? json_incref(outcome) : NULL;
}

/* Any other is passed on unread, so it is only seen to be one line, of the right ends and size.
 * The error that reports a broken budget may itself pass a small one. */
static bool is_finished(const struct call *call, const struct buf *blob)
{
    return call->op->scope != SCOPE_ENDING && text_starts(blob->data, RESULT_OPENING) &&
           blob->data[blob->size - 1] == '}' && !memchr(blob->data, '\n', blob->size) &&
           (!call->sink.answer ||
            blob->size <= call->sink.style.budget + LIMIT_PLAIN_OUTCOME_BYTES);
}

static bool on_answer(struct computer *computer, struct msg *msg, struct error *err)
{
    struct call *call;
    TAILQ_FOREACH (call, &computer->calls, link)
        if (call->id == msg->id)
            break;
    if (!call)
        return error_set(err, ERROR_FAILED, "it answered a call that it does not have");
    bool plain = json_get_bool(msg->body, "plain");
    json_auto_t *outcome = plain ? read_outcome(call, &msg->blob) : NULL;
    if (plain ? !outcome : !is_finished(call, &msg->blob))
        return error_set(err, ERROR_FAILED, "its answer is not of the form that was due");
    if (!on_status(computer, msg, err))
        return false;
    pending_remove(computer, call);
    if (call->op->scope == SCOPE_NEW_COMPUTER) {
        on_start_answered(computer, call, TAKE(outcome), &msg->blob);
        return true;
    }
    call_answer(call, &msg->blob);
    if (outcome)
        lifecycle_conclude_close(computer, TAKE(outcome));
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
