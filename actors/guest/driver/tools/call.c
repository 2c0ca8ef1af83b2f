#include "actors/guest/driver/tools/call.h"

#include "actors/guest/driver/input/queue.h"
#include "actors/guest/driver/screen/frames.h"
#include "actors/guest/driver/screen/settle.h"
#include "actors/guest/protocol/reply.h"
#include "mcp/rpc.h"

struct call {
    struct exchange *exchange;
    json_t *id, *arguments;
    const struct tool *tool;
    struct plan plan;
    struct turn turn;
    struct timer wait;
    struct settle *settle;
};

/* The exchange has been answered. */
static void call_free(struct call *call)
{
    queue_leave(&call->turn);
    timer_stop(&call->wait);
    settle_free(call->settle);
    script_free(&call->plan.script);
    buf_free(&call->plan.summary);
    buf_free(&call->plan.image.bytes);
    json_decref(call->plan.result);
    json_decref(call->arguments);
    json_decref(call->id);
    free(call);
}

static void on_hangup(void *arg)
{
    struct call *call = arg;
    exchange_reply(call->exchange, HTTP_NOCONTENT, NULL, NULL);
    call_free(call);
}

/* Takes the references of `text` and `structured`. The content comes last, for reply_success(). */
static json_t *new_reply(const struct call *call, bool failed, json_t *text, json_t *structured)
{
    return rpc_result(call->id, json_pack("{sbsos[{ssso}]}", "isError", failed, "structuredContent",
                                          structured, "content", "type", "text", "text", text));
}

static void reply_failure(struct call *call, const struct error *err, bool sent)
{
    json_t *fields = reply_describe_error(err);
    if (sent)
        json_object_set_new(fields, "applied", json_string("unknown"));
    json_t *text = json_format("%s: %s", json_get_text(fields, "code", ""), err->text);
    exchange_reply_json(call->exchange, HTTP_OK, new_reply(call, true, text, fields));
    call_free(call);
}

static void reply_success(struct call *call)
{
    static const char closing[] = "]}}";
    struct plan *plan = &call->plan;
    json_t *summary = json_text(buf_text(&plan->summary));
    json_object_set(plan->result, "summary", summary);
    json_auto_t *reply = new_reply(call, false, summary, json_incref(plan->result));
    AUTO_BUF struct buf body = {0};
    json_write(&body, reply);
    if (plan->image.bytes.size > 0) {
        buf_truncate(&body, body.size - strlen(closing));
        buf_format(&body, ",{\"type\":\"image\",\"mimeType\":\"%s\",",
                   image_mime_type(&plan->image));
        image_write_member(&body, &plan->image);
        buf_format(&body, "}%s", closing);
    }
    exchange_reply(call->exchange, HTTP_OK, "application/json", &body);
    call_free(call);
}

static void take_picture(struct call *call)
{
    struct error err;
    if (call->tool->picture && !call->tool->picture(&call->plan, call->arguments, &err)) {
        reply_failure(call, &err, false);
        return;
    }
    /* The action has been done, so it succeeds even where this does not. */
    const struct frame *frame = json_get_bool(call->arguments, "screenshot")
                                    ? frames_capture(&call->plan.image, NULL)
                                    : NULL;
    if (frame)
        json_object_set_new(call->plan.result, "frame", frame_describe(frame));
    reply_success(call);
}

static void on_settled(void *arg, bool settled, struct box box)
{
    struct call *call = arg;
    json_t *changed =
        box_is_empty(box) ? json_null() : json_pack("[iiii]", box.x0, box.y0, box.x1, box.y1);
    json_object_update_new(call->plan.result,
                           json_pack("{sbso}", "settled", settled, "changed", changed));
    take_picture(call);
}

static void on_acted(void *arg)
{
    struct call *call = arg;
    if (call->settle)
        settle_start(call->settle, json_get_int(call->arguments, "settle_ms", DEFAULT_SETTLE_MS),
                     script_may_activate(&call->plan.script), on_settled, call);
    else
        take_picture(call);
}

static void on_played(void *arg, const struct error *err, bool sent)
{
    struct call *call = arg;
    if (err) {
        reply_failure(call, err, sent);
        return;
    }
    json_object_update_new(call->plan.result, json_pack("{sssssi}", "applied", "yes", "delivery",
                                                        "foreground", "others_since_frame", 0));
    on_acted(call);
}

static bool prepare(struct call *call, const json_t *given, struct error *err)
{
    const struct tool *tool = call->tool;
    if (!x11_open(err))
        return false;
    call->arguments = arguments_read(tool->arguments | ARGS_SETTLE, tool->required, given, err);
    if (!call->arguments || !tool->plan(&call->plan, call->arguments, err))
        return false;
    if (call->plan.script.count > 0 && !devices_check(err))
        return false;
    if (!json_get_bool(call->arguments, "settle"))
        return true;
    call->settle = settle_new(err);
    return call->settle != NULL;
}

void call_start(struct exchange *exchange, json_t *id, const struct tool *tool,
                const json_t *arguments)
{
    struct call *call = xalloc(sizeof(*call));
    *call = (struct call){
        .exchange = exchange, .id = json_incref(id), .tool = tool, .plan.result = json_object()};
    struct error err;
    if (!prepare(call, arguments, &err)) {
        reply_failure(call, &err, false);
        return;
    }
    exchange_on_hangup(exchange, on_hangup, call);
    if (call->plan.script.count > 0)
        queue_join(&call->turn, &call->plan.script, on_played, call);
    else
        timer_start(&call->wait, call->plan.wait_ms, on_acted, call);
}
