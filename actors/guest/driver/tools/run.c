#include "actors/guest/driver/tools/run.h"

#include "actors/guest/driver/input/queue.h"
#include "actors/guest/driver/screen/frames.h"
#include "actors/guest/driver/screen/settle.h"
#include "actors/guest/driver/tools/held.h"
#include "actors/guest/driver/tools/receiver.h"
#include "actors/guest/protocol/reply.h"
#include "mcp/rpc.h"

#define LIMIT_CONFIRM_MS 3000
#define CONFIRM_EVERY_MS 2

struct tool_run {
    struct exchange *exchange;
    json_t *id, *arguments;
    const struct tool *tool;
    struct plan plan;
    struct turn turn;
    struct receiver receiver;
    struct timer wait;
    int64_t waiting_since_ms;
    struct settle *settle;
};

/* The exchange has been answered. */
static void free_run(struct tool_run *run)
{
    queue_leave(&run->turn);
    timer_stop(&run->wait);
    settle_free(run->settle);
    receiver_free(&run->receiver);
    script_free(&run->plan.script);
    buf_free(&run->plan.summary);
    buf_free(&run->plan.image.bytes);
    json_decref(run->plan.result);
    json_decref(run->arguments);
    json_decref(run->id);
    free(run);
}

static void on_hangup(void *arg)
{
    struct tool_run *run = arg;
    exchange_reply(run->exchange, HTTP_NOCONTENT, NULL, NULL);
    free_run(run);
}

/* Takes the references of `text` and `structured`. The content comes last, for reply_success(). */
static json_t *new_reply(const struct tool_run *run, bool failed, json_t *text, json_t *structured)
{
    return rpc_result(
        run->id, JSON_OBJECT({"isError", json_boolean(failed)}, {"structuredContent", structured},
                             {"content", JSON_ARRAY(JSON_OBJECT({"type", json_string("text")},
                                                                {"text", text}))}));
}

static void reply_failure(struct tool_run *run, const struct error *err, bool sent)
{
    json_t *fields = reply_describe_error(err);
    if (sent)
        JSON_PUT(fields, {"applied", json_string("unknown")});
    json_t *text = json_format("%s: %s", json_get_text(fields, "code", ""), err->text);
    exchange_reply_json(run->exchange, HTTP_OK, new_reply(run, true, text, fields));
    free_run(run);
}

static void reply_success(struct tool_run *run)
{
    static const char closing[] = "]}}";
    struct plan *plan = &run->plan;
    if (held_anything() || field_named(tool_action(run->tool)->result, "held"))
        JSON_PUT(plan->result, {"held", held_describe()});
    json_t *summary = json_text(buf_text(&plan->summary));
    json_object_set(plan->result, "summary", summary);
    json_auto_t *reply = new_reply(run, false, summary, json_incref(plan->result));
    AUTO_BUF struct buf body = {0};
    json_write(&body, reply);
    if (plan->image.bytes.size > 0) {
        buf_truncate(&body, body.size - strlen(closing));
        buf_format(&body, ",{\"type\":\"image\",\"mimeType\":\"%s\",",
                   image_mime_type(&plan->image));
        image_write_member(&body, &plan->image);
        buf_format(&body, "}%s", closing);
    }
    exchange_reply(run->exchange, HTTP_OK, "application/json", &body);
    free_run(run);
}

static void take_picture(struct tool_run *run)
{
    struct error err;
    if (run->tool->picture && !run->tool->picture(&run->plan, run->arguments, &err)) {
        reply_failure(run, &err, false);
        return;
    }
    /* The action has been done, so it succeeds even where this does not. */
    const struct frame *frame =
        json_get_bool(run->arguments, "screenshot") ? frames_capture(&run->plan.image, NULL) : NULL;
    if (frame)
        JSON_PUT(run->plan.result, {"frame", frame_describe(frame)});
    reply_success(run);
}

static void on_settled(void *arg, bool settled, struct box box)
{
    struct tool_run *run = arg;
    json_t *changed = box_is_empty(box) ? json_null()
                                        : JSON_ARRAY(json_integer(box.x0), json_integer(box.y0),
                                                     json_integer(box.x1), json_integer(box.y1));
    JSON_PUT(run->plan.result, {"settled", json_boolean(settled)}, {"changed", changed});
    take_picture(run);
}

static enum settle_cause cause_of(const struct script *script)
{
    if (script_only_points(script))
        return SETTLE_HOVER;
    if (script_find(script, STEP_BUTTON_UP))
        return SETTLE_CLICK;
    return script_may_activate(script) ? SETTLE_ACTIVATION : SETTLE_PLAIN;
}

static void on_acted(void *arg)
{
    struct tool_run *run = arg;
    if (run->settle)
        settle_start(run->settle, json_get_int(run->arguments, "settle_ms", DEFAULT_SETTLE_MS),
                     cause_of(&run->plan.script), on_settled, run);
    else
        take_picture(run);
}

static void on_played(void *arg, const struct error *err, bool sent)
{
    struct tool_run *run = arg;
    if (err) {
        reply_failure(run, err, sent);
        return;
    }
    JSON_PUT(run->plan.result, {"applied", json_string("yes")},
             {"delivery", json_string("foreground")}, {"others_since_frame", json_integer(0)});
    held_name_keys(run->plan.kept_keys);
    receiver_report(&run->receiver, run->plan.result);
    on_acted(run);
}

static void confirm_change(void *arg)
{
    struct tool_run *run = arg;
    struct error err;
    if (run->tool->confirm(&run->plan, &err))
        on_acted(run);
    else if (loop_now_ms() - run->waiting_since_ms < LIMIT_CONFIRM_MS)
        timer_start(&run->wait, CONFIRM_EVERY_MS, confirm_change, run);
    else
        reply_failure(run, &err, true);
}

static void make_change(void *arg)
{
    struct tool_run *run = arg;
    if (run->tool->is_too_soon && loop_now_ms() - run->waiting_since_ms < LIMIT_CONFIRM_MS &&
        run->tool->is_too_soon()) {
        timer_start(&run->wait, CONFIRM_EVERY_MS, make_change, run);
        return;
    }
    run->tool->change(&run->plan, run->arguments);
    run->waiting_since_ms = loop_now_ms();
    confirm_change(run);
}

static void on_turn_to_change(void *arg, const struct error *err, UNUSED bool sent)
{
    struct tool_run *run = arg;
    if (err) {
        reply_failure(run, err, false);
        return;
    }
    run->waiting_since_ms = loop_now_ms();
    make_change(run);
}

static bool prepare(struct tool_run *run, const json_t *given, struct error *err)
{
    const struct tool *tool = run->tool;
    if (!x11_open(err))
        return false;
    run->arguments = tool_check(tool, given, err);
    if (!run->arguments || !tool->plan(&run->plan, run->arguments, err))
        return false;
    image_choose_view(&run->plan.image, run->arguments);
    if (run->plan.script.count > 0 && !devices_check(err))
        return false;
    if (!json_get_bool(run->arguments, "settle"))
        return true;
    run->settle = settle_new(err);
    return run->settle != NULL;
}

void tool_run_start(struct exchange *exchange, json_t *id, const struct tool *tool,
                    const json_t *arguments)
{
    struct tool_run *run = xalloc(sizeof(*run));
    *run = (struct tool_run){
        .exchange = exchange, .id = json_incref(id), .tool = tool, .plan.result = json_object()};
    struct error err;
    if (!prepare(run, arguments, &err)) {
        reply_failure(run, &err, false);
        return;
    }
    exchange_on_hangup(exchange, on_hangup, run);
    if (tool->change) {
        queue_join(&run->turn, &run->plan.script, on_turn_to_change, run);
    } else if (run->plan.script.count > 0) {
        receiver_watch(&run->receiver, &run->plan.script);
        queue_join(&run->turn, &run->plan.script, on_played, run);
    } else {
        timer_start(&run->wait, run->plan.wait_ms, on_acted, run);
    }
}
