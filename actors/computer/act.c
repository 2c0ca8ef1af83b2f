/* Actions, singly and in batches. */
#include <ctype.h>

#include "actors/computer/action_log.h"
#include "actors/computer/apps.h"
#include "actors/computer/await.h"
#include "actors/computer/journal.h"
#include "actors/computer/queue.h"
#include "actors/computer/serve.h"
#include "actors/computer/tool_call.h"
#include "proto/actions.h"
#include "proto/keys.h"
#include "proto/text.h"

/* The slowest known driver takes 60 ms for each character. */
#define TYPING_MS_PER_BYTE 100
#define LIMIT_EXTRA_WAIT_MS 3600000
#define LIMIT_BATCH_IMAGE_BYTES (64 * MIB)

static json_t *fold_line_ends(const json_t *text)
{
    const char *bytes = json_string_value(text);
    size_t size = json_string_length(text);
    AUTO_BUF struct buf folded = {0};
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != '\r' || bytes[i + 1] != '\n')
            buf_add(&folded, &bytes[i], 1);
    return json_stringn_nocheck(buf_text(&folded), folded.size);
}

/* What the driver is sent, as a new object. */
static json_t *translate(json_t *step)
{
    json_t *sent = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (step, name, value) {
        if (text_is(name, "keys") || text_is(name, "modifiers"))
            json_object_set_new(sent, name, keys_translate(value));
        else if (text_is(name, "text"))
            json_object_set_new(sent, name, fold_line_ends(value));
        else if (!text_is(name, "computer_id") && !text_is(name, "action"))
            json_object_set(sent, name, value);
    }
    if (json_object_get(sent, "settle_ms") && !json_object_get(sent, "settle"))
        json_object_set_new(sent, "settle", json_true());
    return sent;
}

/* Menus print "Ctrl+S" for the plain letter, so whoever writes that may not have meant Shift. */
static void note_added_shift(const json_t *sent, json_t *result)
{
    AUTO_WORDS struct words keys = {0};
    json_to_words(json_object_get(sent, "keys"), &keys);
    const char *last = keys.count > 1 ? keys.items[keys.count - 1] : "";
    if (isupper((unsigned char)last[0]) && !last[1] && !words_contain(&keys, "Shift") &&
        !json_object_get(result, "note"))
        json_object_set_new(result, "note",
                            json_format("The capital %s added Shift to this chord. For the "
                                        "shortcut without Shift, give the letter in lower case.",
                                        last));
}

/* On a driver where an operator's look makes a frame, points name the frame that they mean. */
static void pin_frame(json_t *sent)
{
    const char *given = json_get_text(sent, "frame_id", NULL);
    const char *meant = text_is(given, "screen") ? journal->operator_frame : journal->agent_frame;
    bool has_points = json_object_get(sent, "x") || json_object_get(sent, "path") ||
                      json_object_get(sent, "region");
    if (session_is_ours() || !has_points || (given && !text_is(given, "screen")))
        return;
    if (*journal->operator_frame && *meant)
        json_object_set_new(sent, "frame_id", json_text(meant));
    else
        json_object_del(sent, "frame_id");
}

static int64_t allowed_ms(const json_t *sent)
{
    static const char *const waits[] = {"ms", "duration_ms", "settle_ms"};
    int64_t extra_ms =
        (int64_t)json_string_length(json_object_get(sent, "text")) * TYPING_MS_PER_BYTE;
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        extra_ms += MIN(json_get_int(sent, waits[i], 0), LIMIT_EXTRA_WAIT_MS);
    return LIMIT_DRIVER_CALL_MS + MIN(extra_ms, LIMIT_EXTRA_WAIT_MS);
}

static json_t *call_driver(const struct variant *action, json_t *sent, struct reply *reply)
{
    AUTO_RESPONSE struct response response = {0};
    pin_frame(sent);
    const struct request_spec spec = {
        .tool = action->route, .body = sent, .timeout_ms = allowed_ms(sent)};
    return tool_call(action->name, &spec, &response, reply)
               ? tool_call_deliver(&response, sent, reply)
               : NULL;
}

/* Gives {action, action_index, result} as a new object, or NULL. */
static json_t *run_step(json_t *step, struct reply *reply)
{
    const struct variant *action = variant_named(actions, json_get_text(step, "action", NULL));
    json_auto_t *sent = translate(step);
    int64_t index = action_log_begin(action->name, action->route, sent, queue_serves_operator());
    json_t *result = NULL;
    if (json_get_bool(sent, "settle") && !tool_call_needs_ours("settle", reply))
        result = NULL;
    else if (text_is(action->name, "reset"))
        result = apps_reset(sent, reply);
    else if (text_is(action->name, "launch"))
        result = apps_launch(sent, reply);
    else
        result = call_driver(action, sent, reply);
    note_added_shift(sent, result);
    tool_call_log_end(result != NULL, index, reply);
    return json_pack("{sssIso}", "action", action->name, "action_index", (json_int_t)index,
                     "result", result);
}

bool serve_act(json_t *arguments, struct reply *reply)
{
    return json_object_update_new(reply->result, run_step(arguments, reply)) == 0;
}

static bool may_go_on(struct reply *reply)
{
    return !await_interrupted(&reply->err) &&
           (reply->images.size <= LIMIT_BATCH_IMAGE_BYTES ||
            error_set(&reply->err, ERROR_RESOURCE,
                      "The batch's images are over the limit of %zu MiB. Ask for fewer.",
                      LIMIT_BATCH_IMAGE_BYTES / MIB));
}

bool serve_batch(json_t *arguments, struct reply *reply)
{
    const json_t *steps = json_object_get(arguments, "steps");
    json_auto_t *done = json_array();
    size_t count = json_array_size(steps), ran = 0;
    while (ran < count && may_go_on(reply) &&
           json_array_append_new(done, run_step(json_array_get(steps, ran), reply)) == 0)
        ran++;
    json_object_update_new(ran == count ? reply->result : reply->details,
                           json_pack("{sisO}", "ran", (int)ran, "steps", done));
    if (ran == count)
        return true;
    json_object_set_new(reply->details, "failed_step", json_integer((int)ran));
    return error_prefix(&reply->err,
                        "The batch stopped at steps[%zu], after %zu of %zu steps had run", ran, ran,
                        count);
}
