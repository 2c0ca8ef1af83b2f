#include "actors/computer/reply.h"

#include "actors/computer/action_log.h"
#include "actors/computer/journal.h"
#include "actors/computer/secrets.h"
#include "actors/computer/uplink.h"

void reply_init(struct reply *reply, const struct op *op, const struct msg *call)
{
    *reply = (struct reply){
        .op = op,
        .call_id = call->id,
        .style = result_style_read(json_object_get(call->body, "style")),
        .for_operator = json_get_bool(call->body, "operator"),
        .context = json_member(call->body, "context"),
        .result = JSON_OBJECT({"computer_id", json_text(journal_computer_id())}),
        .blocks = json_array(),
        .details = json_object(),
        .beside = json_object(),
    };
}

void reply_add_content(struct reply *reply, json_t *blocks, struct buf *images)
{
    json_array_extend(reply->blocks, blocks);
    if (reply->images.size > 0) {
        buf_add(&reply->images, images->data, images->size);
        buf_free(images);
    } else {
        buf_free(&reply->images);
        reply->images = buf_move(images);
    }
}

void reply_set_applied(struct reply *reply, const char *applied)
{
    JSON_PUT(reply->details, {"applied", json_string(applied)});
}

/* Takes the outcome. The supervisor adds to that of a close or a failed start, so those go plain.
 */
static bool post(struct reply *reply, json_t *outcome, struct error *err)
{
    bool plain = reply->op->scope == SCOPE_ENDING ||
                 (reply->op->scope == SCOPE_NEW_COMPUTER && json_object_get(outcome, "error"));
    AUTO_MSG struct msg answer = {MSG_ANSWER, 0, reply->call_id,
                                  JSON_OBJECT({"plain", json_boolean(plain)},
                                              {"action_count", json_integer(action_log_total())})};
    outcome = secrets_redacted(outcome);
    json_object_update(outcome, reply->beside);
    if (plain)
        json_write(&answer.blob, outcome);
    else
        result_write(&answer.blob, reply->op->name, outcome, &reply->images, &reply->style);
    json_decref(outcome);
    return uplink_post(&answer, err);
}

void reply_send(struct reply *reply, bool succeeded)
{
    struct error err;
    json_t *outcome = succeeded ? JSON_OBJECT({"result", json_incref(reply->result)},
                                              {"blocks", json_incref(reply->blocks)})
                                : outcome_of_error(&reply->err, json_incref(reply->details));
    if (!post(reply, outcome, &err)) {
        error_fill_prefix(&err, "The call has ended, but its answer was lost");
        json_object_clear(reply->beside);
        post(reply, outcome_of_error(&err, JSON_OBJECT({"applied", json_string("unknown")})), NULL);
    }
    reply_free(reply);
}

void reply_free(struct reply *reply)
{
    buf_free(&reply->images);
    json_decref(reply->result);
    json_decref(reply->blocks);
    json_decref(reply->details);
    json_decref(reply->beside);
    json_decref(reply->context);
}

void reply_refuse(struct reply *reply, const struct error *err, const char *applied)
{
    reply->err = *err;
    reply_set_applied(reply, applied);
    reply_send(reply, false);
}
