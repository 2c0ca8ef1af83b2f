#include "actors/guest/driver/tools/features.h"

#include <sys/utsname.h>

#include "actors/guest/driver/input/player.h"
#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/driver/tools/tool.h"
#include "actors/guest/protocol/extension.h"
#include "actors/runtime/release.h"
#include "proto/limits.h"
#include "proto/text.h"

#define METHODS(...) ((const struct method[]){__VA_ARGS__, {0}})

static json_t *describe_platform(void)
{
    AUTO_FREE char *id = release_field("ID"), *version = release_field("VERSION_ID");
    struct utsname system = {0};
    uname(&system);
    return json_pack("{ssso*so*ssss}", "os", "linux", "distribution", id ? json_text(id) : NULL,
                     "version", version ? json_text(version) : NULL, "arch",
                     text_is(system.machine, "aarch64") ? "arm64" : "amd64", "display", "x11");
}

static json_t *describe_computer(void)
{
    json_t *features =
        json_pack("{sisisisisisisi}", "max_click_count", LIMIT_CLICK_COUNT, "max_text_length",
                  LIMIT_TEXT_CHARACTERS, "max_wait_ms", LIMIT_PAUSE_MS, "max_drag_points",
                  LIMIT_DRAG_POINTS, "max_duration_ms", LIMIT_DRAG_MS, "max_key_repeat",
                  LIMIT_KEY_REPEAT, "max_scroll_amount", LIMIT_SCROLL_AMOUNT);
    json_object_update_new(features,
                           json_pack("{sosssssssoso}", "buttons", pointer_button_names(), "keys",
                                     "all", "delivery", "foreground", "screen", "desktop",
                                     "platform", describe_platform(), "default_data_paths",
                                     json_from_words(words_list(&settings.data_paths))));
    json_object_set_new(features, "supports",
                        json_pack("[{s{sss[s]}s[ss]}]", "os", "type", "linux", "display", "x11",
                                  "arch", "amd64", "arm64"));
    return features;
}

static json_t *describe_display(void)
{
    return json_pack("{s[]}", "modes");
}

static json_t *get_display(UNUSED const json_t *params, UNUSED struct error *err)
{
    return json_pack("{sisisfs[]}", "width", capture_width(), "height", capture_height(), "scale",
                     1.0, "modes");
}

static json_t *describe_spaces(void)
{
    return json_pack("{s[ss]}", "spaces", "frame", "norm");
}

static json_t *get_spaces(UNUSED const json_t *params, UNUSED struct error *err)
{
    return json_pack("{sssi}", "default_space", settings.default_space_is_norm ? "norm" : "frame",
                     "default_norm_scale", settings.default_norm_scale);
}

static json_t *set_spaces(const json_t *params, struct error *err)
{
    return settings_apply(params, err) ? get_spaces(params, err) : NULL;
}

static json_t *describe_pointer(void)
{
    return json_pack("{sos[s]}", "buttons", pointer_button_names(), "kinds", "foreground");
}

static json_t *describe_range(int most)
{
    return json_pack("{sisi}", "min", 0, "max", most);
}

static json_t *describe_keyboard(void)
{
    return json_pack("{sososos[s]}", "tap_hold_ms", describe_range(LIMIT_KEY_DELAY_MS),
                     "type_delay_ms", describe_range(LIMIT_KEY_DELAY_MS), "max_hold_ms",
                     describe_range(LIMIT_HOLD_MS), "layouts", "us");
}

static json_t *get_keyboard(UNUSED const json_t *params, UNUSED struct error *err)
{
    return json_pack("{sisisssi}", "tap_hold_ms", settings.tap_hold_ms, "type_delay_ms",
                     settings.type_delay_ms, "layout", "us", "max_hold_ms", settings.max_hold_ms);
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
        .methods = METHODS(
            {.name = "get", .verb = "GET", .answer = get_spaces},
            {.name = "set",
             .params = {{"default_space", PARAM_TEXT, true}, {"default_norm_scale", PARAM_INT}},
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
        .methods = METHODS({.name = "get", .verb = "GET", .answer = get_keyboard},
                           {.name = "set",
                            .params = {{"tap_hold_ms", PARAM_INT},
                                       {"type_delay_ms", PARAM_INT},
                                       {"layout", PARAM_TEXT},
                                       {"max_hold_ms", PARAM_INT}},
                            .answer = set_keyboard}),
    },
    {
        .uri = EXTENSION_CARREL,
        .methods = METHODS({.name = "release", .answer = release}),
    },
};

void features_add(void)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        extension_add(&extensions[i]);
}
