#include "actors/guest/driver/input/keysyms.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/driver/tools/tool.h"
#include "proto/text.h"

static bool plan_each_key(struct plan *plan, enum step_kind kind, const json_t *keys,
                          struct error *err)
{
    if (json_array_size(keys) > LIMIT_CHORD_KEYS)
        return error_set(err, ERROR_INVALID_ARGUMENT,
                         "at most %d keys go down together (LIMIT_CHORD_KEYS); type text instead",
                         LIMIT_CHORD_KEYS);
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

static bool plan_chord(struct plan *plan, const json_t *keys, struct error *err)
{
    if (json_array_size(keys) == 0)
        return error_set(err, ERROR_INVALID_ARGUMENT, "keys must hold at least one key");
    return plan_keys_down(plan, keys, err);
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
    if (length == 0 || length > LIMIT_TEXT_CHARACTERS)
        return error_set(err, ERROR_INVALID_ARGUMENT,
                         "text must have 1 to %d characters (LIMIT_TEXT_CHARACTERS), not %zu",
                         LIMIT_TEXT_CHARACTERS, length);
    buf_format(&plan->summary, "Typed %zu character%s", length, length == 1 ? "" : "s");
    return script_type(&plan->script, text, strlen(text), err);
}

static bool plan_key(struct plan *plan, const json_t *arguments, struct error *err)
{
    const json_t *keys = json_object_get(arguments, "keys");
    int repeat = (int)json_get_int(arguments, "repeat", 1);
    for (int i = 0; i < repeat; i++) {
        if (i > 0)
            script_pause(&plan->script, settings.type_delay_ms);
        if (!plan_chord(plan, keys, err))
            return false;
        script_pause(&plan->script, settings.tap_hold_ms);
        script_add(&plan->script, STEP_KEYS_UP);
    }
    summarise(plan, "Pressed", keys);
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
    if (!plan_chord(plan, keys, err))
        return false;
    script_pause(&plan->script, (int)hold_ms);
    script_add(&plan->script, timed ? STEP_KEYS_UP : STEP_KEEP);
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
    {
        .name = "computer_type",
        .description = "Type text into the focused window, key by key.",
        .arguments = ARG(TEXT) | ARG(SCREENSHOT),
        .required = ARG(TEXT),
        .plan = plan_type,
    },
    {
        .name = "computer_key",
        .description = "Press one chord: its keys go down in order, and come up in reverse.",
        .arguments = ARG(KEYS) | ARG(REPEAT) | ARG(SCREENSHOT),
        .required = ARG(KEYS),
        .plan = plan_key,
    },
    {
        .name = "computer_keyboard_down",
        .description = "Hold keys down, for hold_ms or until they are released.",
        .arguments = ARG(KEYS) | ARG(HOLD_MS) | ARG(SCREENSHOT),
        .required = ARG(KEYS),
        .plan = plan_down,
    },
    {
        .name = "computer_keyboard_up",
        .description = "Release held keys: those named, or all.",
        .arguments = ARG(KEYS) | ARG(SCREENSHOT),
        .plan = plan_up,
    },
    {0},
};
