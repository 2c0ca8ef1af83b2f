/* Actions, singly and in batches. */
#include "actors/computer/ops/act.h"

#include <ctype.h>

#include "actors/computer/action_log.h"
#include "actors/computer/await.h"
#include "actors/computer/driver/driver.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/hold.h"
#include "actors/computer/ops/app_tools.h"
#include "actors/computer/ops/apps.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/record/trajectory.h"
#include "actors/computer/secrets.h"
#include "actors/computer/task/demonstration.h"
#include "proto/keys.h"
#include "proto/ops/act.h"
#include "proto/text.h"

/* The slowest known driver takes 60 ms for each character. */
#define TYPING_MS_PER_BYTE 100
#define LIMIT_BATCH_IMAGE_BYTES (64 * MIB)

/* Chords after the first go in `then`. To hold several in turn is to hold them all. */
static void put_keys(json_t *sent, const char *name, const json_t *spellings, bool in_turn)
{
    json_auto_t *chords = keys_translate(spellings);
    json_t *keys = json_array();
    do {
        json_array_extend(keys, json_array_get(chords, 0));
        json_array_remove(chords, 0);
    } while (!in_turn && json_array_size(chords) > 0);
    JSON_PUT(sent, {name, keys}, {"then", json_array_size(chords) ? json_incref(chords) : NULL});
}

/* What the driver is sent, as a new object. */
static json_t *translate(const struct variant *action, json_t *step)
{
    json_t *sent = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (step, name, value) {
        if (text_is(name, "keys") || text_is(name, "modifiers"))
            put_keys(sent, name, value, field_named(action->in_driver, "then") != NULL);
        else if (!text_is(name, "action"))
            json_object_set(sent, name, value);
    }
    if (json_object_get(sent, "settle_ms") && !json_object_get(sent, "settle"))
        JSON_PUT(sent, {"settle", json_true()});
    bool shapes_image = json_get_bool(sent, "pointer") || json_get_number(sent, "scale", 1) < 1;
    if (shapes_image && !action->gives_image && !json_object_get(sent, "screenshot"))
        JSON_PUT(sent, {"screenshot", json_true()});
    json_t *path = json_object_get(sent, "path");
    if (json_array_size(path) == 1) /* the protocol's paths have two ends */
        JSON_PUT(sent, {"from_pointer", json_true()},
                 {"path", JSON_ARRAY(json_incref(json_array_get(path, 0)),
                                     json_incref(json_array_get(path, 0)))});
    return sent;
}

static enum ability list_needs(const struct variant *action, const json_t *sent)
{
    struct field members[SCHEMA_MOST_MEMBERS];
    variant_narrow_for_driver(action, action_members, members);
    enum ability needs = action->needs | fields_need(members, sent);
    AUTO_WORDS struct words keys = {0};
    json_to_words(json_object_get(sent, "keys"), &keys);
    json_to_words(json_object_get(sent, "modifiers"), &keys);
    for (size_t i = 0; i < keys.count; i++)
        needs |= keys_is_placed(keys.items[i]) ? ABILITY_KEYS : 0;
    return needs;
}

/* Whoever writes ctrl+S may not have meant Shift, though that spelling has it. */
static void note_added_shift(const json_t *sent, json_t *result)
{
    AUTO_WORDS struct words keys = {0};
    json_to_words(json_object_get(sent, "keys"), &keys);
    const char *last = keys.count > 1 ? keys.items[keys.count - 1] : "";
    if (isupper((unsigned char)last[0]) && !last[1] && !words_contain(&keys, "Shift") &&
        !words_contain(&keys, "ShiftRight") && !json_object_get(result, "note"))
        JSON_PUT(result,
                 {"note", json_format("The capital %s added Shift to this chord. For the "
                                      "shortcut without Shift, give the letter in lower case.",
                                      last)});
}

static int64_t allowed_ms(const json_t *sent)
{
    static const char *const waits[] = {"ms", "settle_ms"};
    int64_t presses = json_get_int(sent, "repeat", 1) *
                      (1 + (int64_t)json_array_size(json_object_get(sent, "then")));
    int64_t extra_ms =
        (int64_t)json_string_length(json_object_get(sent, "text")) * TYPING_MS_PER_BYTE;
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        extra_ms += json_get_int(sent, waits[i], 0);
    return LIMIT_DRIVER_CALL_MS + extra_ms + presses * json_get_int(sent, "duration_ms", 0);
}

static json_t *call_driver(const struct variant *action, json_t *sent, struct reply *reply)
{
    AUTO_RESPONSE struct response response = {0};
    if (driver->pin_frame)
        driver->pin_frame(action, sent);
    const struct request_spec spec = {
        .tool = action->route, .body = sent, .timeout_ms = allowed_ms(sent)};
    return request_make(action->name, &spec, &response, reply)
               ? request_deliver(&response, sent, reply)
               : NULL;
}

static json_t *perform(const struct variant *action, json_t *sent, struct reply *reply)
{
    if (!request_needs(list_needs(action, sent), true, reply) || !hold_prepare(action, sent, reply))
        return NULL;
    if (text_is(action->name, "reset"))
        return apps_reset(sent, reply);
    if (text_is(action->name, "type_secret"))
        return secrets_type(sent, reply);
    if (text_is(action->name, "tool"))
        return app_tools_call(sent, reply);
    return text_is(action->name, "launch") ? apps_launch(sent, reply)
                                           : call_driver(action, sent, reply);
}

json_t *act_unlogged(json_t *step, struct reply *reply)
{
    const struct variant *action = variant_named(actions, json_get_text(step, "action", NULL));
    json_auto_t *sent = translate(action, step);
    json_t *result = perform(action, sent, reply);
    demonstration_note(action, NULL, result, false);
    return result;
}

/* Gives {action, action_index, result} as a new object, or NULL. */
static json_t *run_step(json_t *step, bool is_last, struct reply *reply)
{
    const struct variant *action = variant_named(actions, json_get_text(step, "action", NULL));
    json_auto_t *sent = translate(action, step);
    int64_t index = action_log_begin(action->name, action->route, sent, reply->for_operator);
    struct trajectory_step traced = trajectory_begin(index, action->name, step, reply);
    json_auto_t *prepared = reply->refused ? NULL : demonstration_prepare(action, step);
    json_t *result =
        reply->refused ? error_prefix_null(&reply->err, "The computer refused the %s", action->name)
                       : perform(action, sent, reply);
    note_added_shift(sent, result);
    demonstration_note(action, prepared, result, is_last);
    trajectory_end(&traced, result, reply);
    request_log_end(result != NULL, index, reply);
    return result ? JSON_OBJECT({"action", json_string(action->name)},
                                {"action_index", json_integer(index)}, {"result", result})
                  : NULL;
}

bool serve_act(json_t *arguments, struct reply *reply)
{
    return json_object_update_new(reply->result, run_step(arguments, true, reply)) == 0;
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
           json_array_append_new(
               done, run_step(json_array_get(steps, ran), ran + 1 == count, reply)) == 0)
        ran++;
    JSON_PUT(ran == count ? reply->result : reply->details, {"ran", json_integer((int)ran)},
             {"steps", json_incref(done)});
    if (ran == count)
        return true;
    JSON_PUT(reply->details, {"failed_step", json_integer((int)ran)});
    return error_prefix(&reply->err,
                        "The batch stopped at steps[%zu], after %zu of %zu steps had run", ran, ran,
                        count);
}
