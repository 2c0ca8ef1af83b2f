#include "actors/guest/driver/settings.h"

#include "actors/guest/protocol/home.h"
#include "proto/limits.h"
#include "proto/ops/act.h"
#include "proto/settings.h"
#include "proto/text.h"

#define VARIABLE "AGENTENV_COMPUTER_SETTINGS"

struct settings settings = {
    .default_norm_scale = 1000,
    .queue_wait_ms = 30000,
    .max_hold_ms = 10000,
    .drag_duration_ms = 500,
    .exec_output_bytes = MIB,
    .exec_timeout_ms = DEFAULT_RUN_TIMEOUT_S * 1000,
};

static const struct field keys[] = {
    {"default_space", FIELD_TEXT, CHOICES("frame", "norm")},
    {"default_norm_scale", FIELD_INT, BETWEEN(1, LIMIT_NORM_SCALE)},
    {"queue_wait_s", FIELD_NUMBER, BETWEEN(0.001, 3600)},
    {"tap_hold_ms", FIELD_INT, BETWEEN(0, LIMIT_KEY_DELAY_MS)},
    {"type_delay_ms", FIELD_INT, BETWEEN(0, LIMIT_KEY_DELAY_MS)},
    {"max_hold_ms", FIELD_INT, BETWEEN(0, LIMIT_HOLD_MS)},
    {"layout", FIELD_TEXT, CHOICES("us"), .open_choices = true},
    {"drag_duration_ms", FIELD_INT, BETWEEN(0, LIMIT_DRAG_MS)},
    {"exec_output_bytes", FIELD_INT, BETWEEN(1, 64 * MIB)},
    {"exec_timeout_s", FIELD_NUMBER, BETWEEN(0.001, LIMIT_RUN_TIMEOUT_S)},
    {"data_paths", FIELD_LIST},
    {0},
};

static void take_int(const json_t *values, const char *key, int *setting)
{
    *setting = (int)json_get_int(values, key, *setting);
}

static void take_seconds(const json_t *values, const char *key, int64_t *setting_ms)
{
    if (json_object_get(values, key))
        *setting_ms = (int64_t)(json_get_number(values, key, 0) * 1000);
}

bool settings_apply(const json_t *given, struct error *err)
{
    json_auto_t *values = schema_check(&(struct field){.type = FIELD_OBJECT, .members = keys},
                                       given, SCHEMA_STRICT, NULL, err);
    if (!values || !home_check_paths(json_object_get(values, "data_paths"), err))
        return false;
    const char *space = json_get_text(values, "default_space", NULL);
    if (space)
        settings.default_space_is_norm = text_is(space, "norm");
    take_int(values, "default_norm_scale", &settings.default_norm_scale);
    take_int(values, "tap_hold_ms", &settings.tap_hold_ms);
    take_int(values, "type_delay_ms", &settings.type_delay_ms);
    take_int(values, "max_hold_ms", &settings.max_hold_ms);
    take_int(values, "drag_duration_ms", &settings.drag_duration_ms);
    take_seconds(values, "queue_wait_s", &settings.queue_wait_ms);
    take_seconds(values, "exec_timeout_s", &settings.exec_timeout_ms);
    settings.exec_output_bytes =
        (size_t)json_get_int(values, "exec_output_bytes", (int64_t)settings.exec_output_bytes);
    const json_t *paths = json_object_get(values, "data_paths");
    if (json_array_size(paths) > 0) {
        words_free(&settings.data_paths);
        json_to_words(paths, &settings.data_paths);
    }
    return true;
}

bool settings_load(struct error *err)
{
    words_add(&settings.data_paths, "Desktop", "Documents", "Downloads");
    const char *text = environment_text(VARIABLE);
    if (!text)
        return true;
    json_auto_t *values = json_parse(text, strlen(text));
    return settings_apply(values, err) || error_prefix(err, VARIABLE);
}
