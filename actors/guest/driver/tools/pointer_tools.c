#include "actors/guest/driver/screen/space.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/driver/tools/tool.h"
#include "proto/text.h"

#define DEFAULT_SCROLL_AMOUNT 3

struct named_button {
    const char *name;
    enum button button;
};

static const struct named_button buttons[] = {
    {"left", BUTTON_LEFT}, {"right", BUTTON_RIGHT},     {"middle", BUTTON_MIDDLE},
    {"back", BUTTON_BACK}, {"forward", BUTTON_FORWARD}, {0},
};

static const struct named_button directions[] = {
    {"up", BUTTON_WHEEL_UP},
    {"down", BUTTON_WHEEL_DOWN},
    {"left", BUTTON_WHEEL_LEFT},
    {"right", BUTTON_WHEEL_RIGHT},
    {0},
};

json_t *pointer_button_names(void)
{
    json_t *names = json_array();
    for (const struct named_button *row = buttons; row->name; row++)
        json_array_append_new(names, json_string(row->name));
    return names;
}

static const struct named_button *find_named(const struct named_button *rows, const char *name)
{
    while (rows->name && !text_is(rows->name, name))
        rows++;
    return rows->name ? rows : NULL;
}

static const struct named_button *read_button(const json_t *arguments, struct error *err)
{
    const struct named_button *row =
        find_named(buttons, json_get_text(arguments, "button", "left"));
    if (!row)
        error_fill(err, ERROR_UNSUPPORTED, "button must be left, right, middle, back or forward");
    return row;
}

/* Moves to x and y, where they are given, and ends the summary with the place. */
static bool plan_place(struct plan *plan, const json_t *arguments, struct error *err)
{
    const json_t *x = json_object_get(arguments, "x"), *y = json_object_get(arguments, "y");
    if (!x && !y && !json_object_get(arguments, "frame_id")) {
        buf_add_text(&plan->summary, " at the pointer");
        return true;
    }
    if (!x || !y)
        return error_set(err, ERROR_INVALID_ARGUMENT,
                         "give both x and y, or leave out x, y and frame_id to act at the pointer");
    struct space space;
    struct point point;
    if (!space_choose(&space, arguments, err) ||
        !space_point(&space, json_number_value(x), json_number_value(y), &point, err))
        return false;
    script_add(&plan->script, STEP_MOVE, .point = point);
    buf_format(&plan->summary, " at (%g, %g) in %s", json_number_value(x), json_number_value(y),
               space.frame->id);
    return true;
}

static bool plan_modifiers(struct plan *plan, const json_t *arguments, struct error *err)
{
    return plan_keys_down(plan, json_object_get(arguments, "modifiers"), err);
}

static bool plan_click(struct plan *plan, const json_t *arguments, struct error *err)
{
    static const char *const verbs[LIMIT_CLICK_COUNT] = {"Clicked", "Double-clicked",
                                                         "Triple-clicked"};
    const struct named_button *button = read_button(arguments, err);
    int count = (int)json_get_int(arguments, "count", 1);
    if (!button)
        return false;
    buf_format(&plan->summary, "%s %s", verbs[count - 1], button->name);
    if (!plan_place(plan, arguments, err))
        return false;
    script_add(&plan->script, STEP_NEW_CLICK, .button = button->button);
    if (!plan_modifiers(plan, arguments, err))
        return false;
    script_click(&plan->script, button->button, count);
    script_add(&plan->script, STEP_KEYS_UP);
    return true;
}

static bool read_path(const json_t *arguments, struct point *points, struct error *err)
{
    const json_t *path = json_object_get(arguments, "path");
    struct space space;
    if (json_array_size(path) < 2 || json_array_size(path) > LIMIT_DRAG_POINTS)
        return error_set(err, ERROR_INVALID_ARGUMENT,
                         "path must have 2 to %d points (LIMIT_DRAG_POINTS)", LIMIT_DRAG_POINTS);
    if (!space_choose(&space, arguments, err))
        return false;
    for (size_t i = 0; i < json_array_size(path); i++) {
        double pair[2];
        if (!space_read_numbers(json_array_get(path, i), COUNT_OF(pair), pair))
            return error_set(err, ERROR_INVALID_ARGUMENT, "each point of path must be [x, y]");
        if (!space_point(&space, pair[0], pair[1], &points[i], err))
            return false;
    }
    return true;
}

static bool plan_drag(struct plan *plan, const json_t *arguments, struct error *err)
{
    struct point points[LIMIT_DRAG_POINTS] = {0};
    size_t count = json_array_size(json_object_get(arguments, "path"));
    const struct named_button *button = read_button(arguments, err);
    if (!button || !read_path(arguments, points, err))
        return false;
    script_add(&plan->script, STEP_MOVE, .point = points[0]);
    script_add(&plan->script, STEP_NEW_CLICK, .button = button->button);
    if (!plan_modifiers(plan, arguments, err))
        return false;
    script_drag(&plan->script, button->button, points, count,
                (int)json_get_int(arguments, "duration_ms", settings.drag_duration_ms));
    script_add(&plan->script, STEP_KEYS_UP);
    buf_format(&plan->summary, "Dragged %s through %zu points", button->name, count);
    return true;
}

static bool plan_scroll(struct plan *plan, const json_t *arguments, struct error *err)
{
    const struct named_button *wheel =
        find_named(directions, json_get_text(arguments, "direction", NULL));
    int amount = (int)json_get_int(arguments, "amount", DEFAULT_SCROLL_AMOUNT);
    if (!wheel)
        return error_set(err, ERROR_INVALID_ARGUMENT, "direction must be up, down, left or right");
    buf_format(&plan->summary, "Scrolled %s by %d", wheel->name, amount);
    if (!plan_place(plan, arguments, err) || !plan_modifiers(plan, arguments, err))
        return false;
    script_click(&plan->script, wheel->button, amount);
    script_add(&plan->script, STEP_KEYS_UP);
    return true;
}

static bool plan_move(struct plan *plan, const json_t *arguments, struct error *err)
{
    buf_add_text(&plan->summary, "Put the pointer");
    return plan_place(plan, arguments, err);
}

static bool plan_half_click(struct plan *plan, const json_t *arguments, enum step_kind half,
                            struct error *err)
{
    const struct named_button *button = read_button(arguments, err);
    if (!button)
        return false;
    buf_format(&plan->summary, "%s %s", half == STEP_BUTTON_DOWN ? "Pressed" : "Released",
               button->name);
    if (!plan_place(plan, arguments, err))
        return false;
    script_add(&plan->script, half, .button = button->button);
    script_add(&plan->script, STEP_KEEP);
    return true;
}

static bool plan_down(struct plan *plan, const json_t *arguments, struct error *err)
{
    return plan_half_click(plan, arguments, STEP_BUTTON_DOWN, err);
}

static bool plan_up(struct plan *plan, const json_t *arguments, struct error *err)
{
    return plan_half_click(plan, arguments, STEP_BUTTON_UP, err);
}

static bool plan_position(struct plan *plan, const json_t *arguments, struct error *err)
{
    const char *id = json_get_text(arguments, "frame_id", NULL);
    const struct frame *frame = frames_find(id, err);
    if (id && !frame)
        return false;
    struct point at = devices_state().pointer;
    buf_format(&plan->summary, "The pointer is at (%d, %d) on the screen", at.x, at.y);
    json_object_set_new(plan->result, "screen", json_pack("{sisi}", "x", at.x, "y", at.y));
    if (!frame)
        return true;
    struct box box = frame->box;
    bool inside = at.x >= box.x0 && at.x < box.x1 && at.y >= box.y0 && at.y < box.y1;
    json_object_update_new(plan->result,
                           json_pack("{sssisisb}", "frame_id", frame->id, "x", at.x - box.x0, "y",
                                     at.y - box.y0, "inside_frame", inside));
    return true;
}

static bool plan_list(struct plan *plan, UNUSED const json_t *arguments, UNUSED struct error *err)
{
    buf_add_text(&plan->summary, "There is one pointer");
    json_object_set_new(plan->result, "pointers",
                        json_pack("[{sssssssb}]", "id", "default", "kind", "foreground", "label",
                                  "the X pointer", "default", true));
    return true;
}

const struct tool pointer_tools[] = {
    {
        .name = "computer_click",
        .description = "Click at a point, or with no point where the pointer is.",
        .arguments = ARGS_POINT | ARG(BUTTON) | ARG(COUNT) | ARG(MODIFIERS) | ARG(SCREENSHOT),
        .plan = plan_click,
    },
    {
        .name = "computer_drag",
        .description = "Press at the path's first point, move along it, and release at its last.",
        .arguments = ARG(PATH) | ARG(BUTTON) | ARG(DURATION_MS) | ARG(MODIFIERS) | ARGS_SPACE |
                     ARG(SCREENSHOT),
        .required = ARG(PATH),
        .plan = plan_drag,
    },
    {
        .name = "computer_scroll",
        .description = "Turn the wheel over a point, or with no point where the pointer is.",
        .arguments = ARGS_POINT | ARG(DIRECTION) | ARG(AMOUNT) | ARG(MODIFIERS) | ARG(SCREENSHOT),
        .required = ARG(DIRECTION),
        .plan = plan_scroll,
    },
    {
        .name = "computer_pointer_move",
        .description = "Move the pointer to a point.",
        .arguments = ARGS_POINT | ARG(SCREENSHOT),
        .required = ARG(X) | ARG(Y),
        .plan = plan_move,
    },
    {
        .name = "computer_pointer_down",
        .description =
            "Press a button and leave it down, having moved to the point if one is given.",
        .arguments = ARGS_POINT | ARG(BUTTON) | ARG(SCREENSHOT),
        .plan = plan_down,
    },
    {
        .name = "computer_pointer_up",
        .description = "Release a button, having moved to the point if one is given.",
        .arguments = ARGS_POINT | ARG(BUTTON) | ARG(SCREENSHOT),
        .plan = plan_up,
    },
    {
        .name = "computer_pointer_position",
        .description = "Say where the pointer is, on the screen and in a frame.",
        .arguments = ARG(FRAME_ID),
        .result_fields = "{\"screen\":\"object\",\"frame_id\":\"string\",\"x\":\"integer\","
                         "\"y\":\"integer\",\"inside_frame\":\"boolean\"}",
        .plan = plan_position,
    },
    {
        .name = "computer_pointer_list",
        .description = "List the pointers.",
        .result_fields = "{\"pointers\":\"array\"}",
        .plan = plan_list,
    },
    {0},
};
