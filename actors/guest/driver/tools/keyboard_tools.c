#include "actors/guest/driver/input/keysyms.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/driver/tools/tool.h"
#include "proto/text.h"

static bool plan_each_key(struct plan *plan, enum step_kind kind, const json_t *keys,
                          struct error *err)
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        uint32_t keysym = 0;
        if (!keysym_of_key(json_array_get(keys, i), &keysym, err))
            return false;
        script_add(&plan->script, kind, .keysym = keysym);
    }
    return true;
}

bool plan_keys_down(struct plan *plan, const json_t *keys, struct error *err)
{
    return plan_each_key(plan, STEP_KEY_DOWN, keys, err);
}

static void summarise(struct plan *plan, const char *verb, const json_t *keys)
{
    AUTO_FREE char *list = json_show(keys);
    buf_format(&plan->summary, "%s %s", verb, list);
}

static bool plan_type(struct plan *plan, const json_t *arguments, struct error *err)
{
    const char *text = json_get_text(arguments, "text", "");
    size_t length = utf8_length(text, strlen(text));
    buf_format(&plan->summary, "Typed %zu character%s", length, length == 1 ? "" : "s");
    return script_type(&plan->script, text, strlen(text), err);
}

static bool plan_key(struct plan *plan, const json_t *arguments, struct error *err)
{
    json_auto_t *chords = JSON_ARRAY(json_member(arguments, "keys"));
    json_array_extend(chords, json_object_get(arguments, "then"));
    size_t count = json_array_size(chords);
    int repeat = (int)json_get_int(arguments, "repeat", 1);
    for (size_t i = 0; i < count * (size_t)repeat; i++) {
        if (i > 0)
            script_pause(&plan->script, settings.type_delay_ms);
        /* As between two calls: the last chord may have been the window manager's. */
        if (i > 0 && count > 1)
            script_add(&plan->script, STEP_CATCH_UP);
        if (!plan_keys_down(plan, json_array_get(chords, i % count), err))
            return false;
        script_pause(&plan->script,
                     (int)json_get_int(arguments, "duration_ms", settings.tap_hold_ms));
        script_add(&plan->script, STEP_KEYS_UP);
    }
    for (size_t i = 0; i < count; i++)
        summarise(plan, i == 0 ? "Pressed" : ", then", json_array_get(chords, i));
    if (repeat > 1)
        buf_format(&plan->summary, " %d times", repeat);
    return true;
}

static bool plan_down(struct plan *plan, const json_t *arguments, struct error *err)
{
    const json_t *keys = json_object_get(arguments, "keys");
    bool timed = json_object_get(arguments, "hold_ms") != NULL;
    int64_t hold_ms = json_get_int(arguments, "hold_ms", 0);
    if (hold_ms < 0 || hold_ms > settings.max_hold_ms)
        return error_set(err, ERROR_INVALID_ARGUMENT, "hold_ms must be from 0 to %d (max_hold_ms)",
                         settings.max_hold_ms);
    if (!plan_keys_down(plan, keys, err))
        return false;
    script_pause(&plan->script, (int)hold_ms);
    script_add(&plan->script, timed ? STEP_KEYS_UP : STEP_KEEP);
    plan->kept_keys = keys;
    summarise(plan, timed ? "Held" : "Holding", keys);
    return true;
}

static bool plan_up(struct plan *plan, const json_t *arguments, struct error *err)
{
    const json_t *keys = json_object_get(arguments, "keys");
    if (json_array_size(keys) > 0) {
        summarise(plan, "Released", keys);
        return plan_each_key(plan, STEP_LET_GO, keys, err);
    }
    if (!devices_any_key_is_down())
        return error_set(err, ERROR_INVALID_ARGUMENT, "no key is held, and none was named");
    buf_add_text(&plan->summary, "Released every key");
    script_add(&plan->script, STEP_LET_GO, .keysym = 0);
    return true;
}

const struct tool keyboard_tools[] = {
    {"computer_type", plan_type},
    {"computer_key", plan_key},
    {"computer_keyboard_down", plan_down},
    {"computer_keyboard_up", plan_up},
    {0},
};
