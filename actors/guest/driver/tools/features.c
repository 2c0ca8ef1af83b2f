#include "actors/guest/driver/tools/features.h"

#include <sys/utsname.h>

#include "actors/guest/driver/input/player.h"
#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/driver/tools/clipboard_keeper.h"
#include "actors/guest/driver/tools/clipboard_owner.h"
#include "actors/guest/driver/tools/tool.h"
#include "actors/guest/protocol/extension.h"
#include "actors/runtime/files/release.h"
#include "proto/text.h"

static json_t *describe_platform(void)
{
    AUTO_FREE char *id = release_field("ID"), *version = release_field("VERSION_ID");
    struct utsname system = {0};
    uname(&system);
    return JSON_OBJECT({"os", json_string("linux")}, {"distribution", id ? json_text(id) : NULL},
                       {"version", version ? json_text(version) : NULL},
                       {"arch", json_text(text_is(system.machine, "aarch64") ? "arm64" : "amd64")},
                       {"display", json_string("x11")});
}

static json_t *describe_computer(void)
{
    json_t *features = JSON_OBJECT({"max_click_count", json_integer(LIMIT_CLICK_COUNT)},
                                   {"max_text_length", json_integer(LIMIT_TEXT_CHARACTERS)},
                                   {"max_wait_ms", json_integer(LIMIT_PAUSE_MS)},
                                   {"max_drag_points", json_integer(LIMIT_DRAG_POINTS)},
                                   {"max_duration_ms", json_integer(LIMIT_DRAG_MS)},
                                   {"max_key_repeat", json_integer(LIMIT_KEY_REPEAT)},
                                   {"max_scroll_amount", json_integer(LIMIT_SCROLL_AMOUNT)});
    JSON_PUT(features, {"buttons", schema_choices(NULL, field_named(action_members, "button"))},
             {"keys", json_string("all")}, {"delivery", json_string("foreground")},
             {"screen", json_string("desktop")}, {"platform", describe_platform()},
             {"default_data_paths", json_from_words(words_list(&settings.data_paths))});
    return JSON_PUT(
        features,
        {"supports", JSON_ARRAY(JSON_OBJECT(
                         {"os", JSON_OBJECT({"type", json_string("linux")},
                                            {"display", JSON_ARRAY(json_string("x11"))})},
                         {"arch", JSON_ARRAY(json_string("amd64"), json_string("arm64"))}))});
}

static json_t *describe_display(void)
{
    return JSON_OBJECT({"modes", json_array()});
}

static json_t *get_display(UNUSED const json_t *params, UNUSED struct error *err)
{
    return JSON_OBJECT({"width", json_integer(capture_width())},
                       {"height", json_integer(capture_height())}, {"scale", json_real(1.0)},
                       {"modes", json_array()});
}

static json_t *describe_spaces(void)
{
    return JSON_OBJECT({"spaces", JSON_ARRAY(json_string("frame"), json_string("norm"))});
}

static json_t *get_spaces(UNUSED const json_t *params, UNUSED struct error *err)
{
    return JSON_OBJECT(
        {"default_space", json_text(settings.default_space_is_norm ? "norm" : "frame")},
        {"default_norm_scale", json_integer(settings.default_norm_scale)});
}

static json_t *set_spaces(const json_t *params, struct error *err)
{
    return settings_apply(params, err) ? get_spaces(params, err) : NULL;
}

static json_t *describe_pointer(void)
{
    return JSON_OBJECT({"buttons", schema_choices(NULL, field_named(action_members, "button"))},
                       {"kinds", JSON_ARRAY(json_string("foreground"))});
}

static json_t *describe_range(int most)
{
    return JSON_OBJECT({"min", json_integer(0)}, {"max", json_integer(most)});
}

static json_t *describe_keyboard(void)
{
    return JSON_OBJECT({"tap_hold_ms", describe_range(LIMIT_KEY_DELAY_MS)},
                       {"type_delay_ms", describe_range(LIMIT_KEY_DELAY_MS)},
                       {"max_hold_ms", describe_range(LIMIT_HOLD_MS)},
                       {"layouts", JSON_ARRAY(json_string("us"))});
}

static json_t *get_keyboard(UNUSED const json_t *params, UNUSED struct error *err)
{
    return JSON_OBJECT({"tap_hold_ms", json_integer(settings.tap_hold_ms)},
                       {"type_delay_ms", json_integer(settings.type_delay_ms)},
                       {"layout", json_string("us")},
                       {"max_hold_ms", json_integer(settings.max_hold_ms)});
}

static json_t *set_keyboard(const json_t *params, struct error *err)
{
    return settings_apply(params, err) ? get_keyboard(params, err) : NULL;
}

static json_t *release(UNUSED const json_t *params, struct error *err)
{
    if (!devices_check(err))
        return NULL;
    player_release_all();
    return json_object();
}

static json_t *drop_clipboard(UNUSED const json_t *params, UNUSED struct error *err)
{
    clipboard_owner_drop();
    clipboard_keeper_clear();
    return json_object();
}

static const struct method own[] = {
    {"release", .answer = release}, {"drop_clipboard", .answer = drop_clipboard}, {0}};

static const struct extension extensions[] = {
    {
        .uri = "urn:agentenv:computer/v1",
        .description = "A desktop that is seen by screenshots and driven by pointer and keyboard.",
        .describe = describe_computer,
    },
    {
        .uri = "urn:agentenv:computer-display/v1",
        .description = "The screen's size.",
        .describe = describe_display,
        .methods = METHODS({.name = "get", .verb = "GET", .answer = get_display}),
    },
    {
        .uri = "urn:agentenv:computer-spaces/v1",
        .description = "What coordinates mean when a call does not say.",
        .describe = describe_spaces,
        .methods = METHODS({.name = "get", .verb = "GET", .answer = get_spaces},
                           {.name = "set",
                            .params = FIELDS({"default_space", FIELD_TEXT, .required = true},
                                             {"default_norm_scale", FIELD_INT}),
                            .answer = set_spaces}),
    },
    {
        .uri = "urn:agentenv:computer-pointer/v1",
        .description = "The computer_pointer_* tools.",
        .describe = describe_pointer,
    },
    {
        .uri = "urn:agentenv:computer-keyboard/v1",
        .description = "The computer_keyboard_* tools, and the pace of keys.",
        .describe = describe_keyboard,
        .methods =
            METHODS({.name = "get", .verb = "GET", .answer = get_keyboard},
                    {.name = "set",
                     .params = FIELDS({"tap_hold_ms", FIELD_INT}, {"type_delay_ms", FIELD_INT},
                                      {"layout", FIELD_TEXT}, {"max_hold_ms", FIELD_INT}),
                     .answer = set_keyboard}),
    },
};

void features_add(void)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        extension_add(&extensions[i]);
    extension_add_own(own);
}
