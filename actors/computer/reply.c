#include "actors/computer/reply.h"

#include "actors/computer/action_log.h"
#include "actors/computer/journal.h"
#include "actors/computer/uplink.h"

void reply_init(struct reply *reply)
{
    *reply = (struct reply){
        .result = json_pack("{ss}", "computer_id", journal_computer_id()),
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
        reply->images = *images;
        *images = (struct buf){0};
    }
}

void reply_set_applied(struct reply *reply, const char *applied)
{
    json_object_set_new(reply->details, "applied", json_string(applied));
}

static bool post(struct msg *answer, const struct reply *reply, struct error *err)
{
    json_object_update(answer->body, reply->beside);
    json_object_set_new(answer->body, "action_count", json_integer(action_log_total()));
    return uplink_post(answer, err);
}

void reply_send(struct reply *reply, uint64_t call_id, bool succeeded)
{
    AUTO_MSG struct msg answer = {.type = MSG_ANSWER, .id = call_id, .blob = reply->images};
    if (succeeded) {
        answer.body = json_pack("{sOsO}", "result", reply->result, "blocks", reply->blocks);
    } else {
        answer.body = answer_failure(&reply->err, json_incref(reply->details));
        buf_free(&answer.blob);
    }
    struct error err;
    if (!post(&answer, reply, &err)) {
        error_fill_prefix(&err, "The call has ended, but its answer was lost");
        json_object_clear(reply->beside);
        AUTO_MSG struct msg failure = {.type = MSG_ANSWER, .id = call_id};
        failure.body = answer_failure(&err, json_pack("{ss}", "applied", "unknown"));
        post(&failure, reply, NULL);
    }
    json_decref(reply->result);
    json_decref(reply->blocks);
    json_decref(reply->details);
    json_decref(reply->beside);
}

void reply_refuse(uint64_t call_id, const struct error *err, const char *applied)
{
    struct reply reply;
    reply_init(&reply);
    reply.err = *err;
    reply_set_applied(&reply, applied);
    reply_send(&reply, call_id, false);
}
