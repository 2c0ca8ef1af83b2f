#include "actors/guest/driver/tools/arguments.h"

#include "actors/guest/driver/screen/space.h"
#include "actors/guest/protocol/extension.h"

#define NUMBERS "{\"items\":{\"type\":\"number\"}}"
#define STRINGS "{\"items\":{\"type\":\"string\"}}"

static const struct {
    struct param param;
    const char *description;
    const char *more_schema; /* JSON */
} rows[ARGUMENT_COUNT] = {
    [ARG_X] = {{"x", PARAM_NUMBER}, "From the frame's left edge."},
    [ARG_Y] = {{"y", PARAM_NUMBER}, "From the frame's top edge."},
    [ARG_PATH] = {{"path", PARAM_LIST},
                  "Two or more points, [[x, y], ...].",
                  "{\"items\":{\"type\":\"array\",\"items\":{\"type\":\"number\"}}}"},
    [ARG_BUTTON] = {{"button", PARAM_TEXT},
                    "Left by default.",
                    "{\"enum\":[\"left\",\"right\",\"middle\",\"back\",\"forward\"]}"},
    [ARG_COUNT] = {{"count", PARAM_INT, .least = 1, .most = LIMIT_CLICK_COUNT},
                   "2 is a double click, and 3 a triple."},
    [ARG_DURATION_MS] = {{"duration_ms", PARAM_INT, .most = LIMIT_DRAG_MS},
                         "How long the movement takes."},
    [ARG_DIRECTION] = {{"direction", PARAM_TEXT},
                       "Down reveals what lies below.",
                       "{\"enum\":[\"up\",\"down\",\"left\",\"right\"]}"},
    [ARG_AMOUNT] = {{"amount", PARAM_INT, .least = 1, .most = LIMIT_SCROLL_AMOUNT},
                    "Notches of the wheel; 3 by default."},
    [ARG_MODIFIERS] = {{"modifiers", PARAM_LIST},
                       "Keys to hold meanwhile, such as Shift, Control, Alt and Meta.",
                       STRINGS},
    [ARG_TEXT] = {{"text", PARAM_TEXT}, "Any Unicode text. Newline is Enter, and tab is Tab."},
    [ARG_KEYS] = {{"keys", PARAM_LIST},
                  "Each is one character or a W3C key name, as in [\"Control\", \"s\"].",
                  STRINGS},
    [ARG_REPEAT] = {{"repeat", PARAM_INT, .least = 1, .most = LIMIT_KEY_REPEAT},
                    "How many times; 1 by default."},
    [ARG_HOLD_MS] = {{"hold_ms", PARAM_INT}, "Release them after this long."},
    [ARG_MS] = {{"ms", PARAM_INT, .most = LIMIT_PAUSE_MS}, "1000 by default."},
    [ARG_REGION] = {{"region", PARAM_LIST},
                    "[x0, y0, x1, y1] of an earlier frame, to cut from it with no new capture.",
                    NUMBERS},
    [ARG_FORMAT] = {{"format", PARAM_TEXT}, "PNG by default.", "{\"enum\":[\"png\",\"jpeg\"]}"},
    [ARG_QUALITY] = {{"quality", PARAM_INT, .least = 1, .most = LIMIT_JPEG_QUALITY},
                     "For JPEG; 85 by default."},
    [ARG_FRAME_ID] = {{"frame_id", PARAM_TEXT},
                      "The frame that coordinates refer to; the latest by default."},
    [ARG_SPACE] = {{"space", PARAM_TEXT},
                   "The frame's pixels, or 0 to norm_scale across the frame.",
                   "{\"enum\":[\"frame\",\"norm\"]}"},
    [ARG_NORM_SCALE] = {{"norm_scale", PARAM_INT, .least = 1, .most = LIMIT_NORM_SCALE},
                        "The far edge in the norm space."},
    [ARG_SCREENSHOT] = {{"screenshot", PARAM_BOOL}, "Also return a new frame, taken afterwards."},
    [ARG_SETTLE] = {{"settle", PARAM_BOOL},
                    "Wait until the screen has stopped changing, before any new frame is taken."},
    [ARG_SETTLE_MS] = {{"settle_ms", PARAM_INT, .most = LIMIT_SETTLE_MS},
                       "The longest that settling may take; 2000 by default."},
};

/* Fills a list that ends with a zeroed entry. */
static void choose(struct param *params, unsigned taken, unsigned required)
{
    for (unsigned i = 0; i < ARGUMENT_COUNT; i++) {
        if (taken >> i & 1) {
            *params = rows[i].param;
            params++->required = required >> i & 1;
        }
    }
    *params = (struct param){0};
}

json_t *arguments_read(unsigned taken, unsigned required, const json_t *given, struct error *err)
{
    struct param params[ARGUMENT_COUNT + 1];
    choose(params, taken, required);
    json_auto_t *values = json_object();
    for (const struct param *param = params; param->name; param++)
        json_copy_member(values, given, param->name);
    if (params_check(params, values, err))
        return json_incref(values);
    err->code = ERROR_INVALID_ARGUMENT; /* invalid_params is for extensions alone */
    return NULL;
}

json_t *arguments_describe(unsigned taken, unsigned required)
{
    struct param params[ARGUMENT_COUNT + 1];
    choose(params, taken, required);
    json_t *schema = params_describe(params);
    for (size_t i = 0; i < ARGUMENT_COUNT; i++) {
        json_t *property =
            json_object_get(json_object_get(schema, "properties"), rows[i].param.name);
        if (!property)
            continue;
        json_object_set_new(property, "description", json_string(rows[i].description));
        if (rows[i].more_schema)
            json_object_update_new(property, json_loads(rows[i].more_schema, 0, NULL));
    }
    return schema;
}
