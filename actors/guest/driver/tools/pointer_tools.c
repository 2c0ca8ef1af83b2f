#include "actors/guest/driver/screen/space.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/driver/tools/held.h"
#include "actors/guest/driver/tools/tool.h"
#include "proto/text.h"

#define DEFAULT_SCROLL_AMOUNT 3

static const char *button_name(const json_t *arguments)
{
    return json_get_text(arguments, "button", "left");
}

/* `buttons` are in the order of the member's choices. */
static enum button choose(const char *member, const char *choice, const enum button *buttons)
{
    for (const char *const *name = field_named(action_members, member)->choices;
         !text_is(*name, choice); name++)
        buttons++;
    return *buttons;
}

static enum button read_button(const json_t *arguments)
{
    return held_button_named(button_name(arguments));
}

/* The X server would drop the press, and the release would end the hold. */
static bool check_button_is_up(const json_t *arguments, struct error *err)
{
    return !devices_button_is_down(read_button(arguments)) ||
           error_set(err, ERROR_INVALID_ARGUMENT, "the %s button is held; release it first",
                     button_name(arguments));
}

/* With a button down, a jump would be no drag to most apps. */
static void plan_motion(struct plan *plan, struct point to)
{
    struct point from = devices_any_button_is_down() ? devices_state().pointer : to;
    if (from.x == to.x && from.y == to.y)
        script_add(&plan->script, STEP_MOVE, .point = to);
    else
        script_glide(&plan->script, (const struct point[]){from, to}, 2, 0);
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
    plan_motion(plan, point);
    buf_format(&plan->summary, " at (%g, %g) in %s", json_number_value(x), json_number_value(y),
               space.frame->id);
    return true;
}

/* Only the last, or the presses of a double click would be too far apart to count as one. */
static void prolong_last_press(struct script *script, int ms)
{
    size_t at = script->count - 1;
    while (script->steps[at].kind != STEP_BUTTON_UP)
        at--;
    if (ms > 0)
        script_insert(script, at, &(struct step){STEP_PAUSE, .ms = ms}, 1);
}

static bool plan_click(struct plan *plan, const json_t *arguments, struct error *err)
{
    static const char *const verbs[LIMIT_CLICK_COUNT] = {"Clicked", "Double-clicked",
                                                         "Triple-clicked"};
    enum button button = read_button(arguments);
    int count = (int)json_get_int(arguments, "count", 1);
    buf_format(&plan->summary, "%s %s", verbs[count - 1], button_name(arguments));
    if (!check_button_is_up(arguments, err) || !plan_place(plan, arguments, err))
        return false;
    script_add(&plan->script, STEP_NEW_CLICK, .button = button);
    if (!plan_keys_down(plan, json_object_get(arguments, "modifiers"), err))
        return false;
    script_click(&plan->script, button, count);
    prolong_last_press(&plan->script, (int)json_get_int(arguments, "duration_ms", 0));
    script_add(&plan->script, STEP_KEYS_UP);
    return true;
}

static bool read_path(const json_t *arguments, struct point *points, struct error *err)
{
    const json_t *path = json_object_get(arguments, "path");
    struct space space;
    if (!space_choose(&space, arguments, err))
        return false;
    for (size_t i = 0; i < json_array_size(path); i++) {
        const json_t *pair = json_array_get(path, i);
        if (!space_point(&space, json_number_value(json_array_get(pair, 0)),
                         json_number_value(json_array_get(pair, 1)), &points[i], err))
            return false;
    }
    return true;
}

static bool plan_drag(struct plan *plan, const json_t *arguments, struct error *err)
{
    struct point points[LIMIT_DRAG_POINTS] = {0};
    size_t count = json_array_size(json_object_get(arguments, "path"));
    enum button button = read_button(arguments);
    if (!check_button_is_up(arguments, err) || !read_path(arguments, points, err))
        return false;
    if (json_get_bool(arguments, "from_pointer"))
        points[0] = devices_state().pointer;
    script_add(&plan->script, STEP_MOVE, .point = points[0]);
    script_add(&plan->script, STEP_NEW_CLICK, .button = button);
    if (!plan_keys_down(plan, json_object_get(arguments, "modifiers"), err))
        return false;
    script_drag(&plan->script, button, points, count,
                (int)json_get_int(arguments, "duration_ms", settings.drag_duration_ms));
    script_add(&plan->script, STEP_KEYS_UP);
    buf_format(&plan->summary, "Dragged %s through %zu points", button_name(arguments), count);
    return true;
}

static bool plan_scroll(struct plan *plan, const json_t *arguments, struct error *err)
{
    static const enum button wheels[] = {BUTTON_WHEEL_UP, BUTTON_WHEEL_DOWN, BUTTON_WHEEL_LEFT,
                                         BUTTON_WHEEL_RIGHT};
    const char *direction = json_get_text(arguments, "direction", NULL);
    int amount = (int)json_get_int(arguments, "amount", DEFAULT_SCROLL_AMOUNT);
    buf_format(&plan->summary, "Scrolled %s by %d", direction, amount);
    if (!plan_place(plan, arguments, err) ||
        !plan_keys_down(plan, json_object_get(arguments, "modifiers"), err))
        return false;
    script_click(&plan->script, choose("direction", direction, wheels), amount);
    script_add(&plan->script, STEP_KEYS_UP);
    return true;
}

static bool plan_move(struct plan *plan, const json_t *arguments, struct error *err)
{
    buf_add_text(&plan->summary, "Put the pointer");
    if (!plan_keys_down(plan, json_object_get(arguments, "modifiers"), err) ||
        !plan_place(plan, arguments, err))
        return false;
    script_add(&plan->script, STEP_KEYS_UP);
    return true;
}

static bool plan_half_click(struct plan *plan, const json_t *arguments, enum step_kind half,
                            struct error *err)
{
    enum button button = read_button(arguments);
    buf_format(&plan->summary, "%s %s", half == STEP_BUTTON_DOWN ? "Pressed" : "Released",
               button_name(arguments));
    if (!plan_place(plan, arguments, err))
        return false;
    if (devices_button_is_down(button) == (half == STEP_BUTTON_DOWN))
        buf_format(&plan->summary, ", but it was %s already",
                   half == STEP_BUTTON_DOWN ? "down" : "up");
    script_add(&plan->script, half, .button = button);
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
    JSON_PUT(plan->result,
             {"screen", JSON_OBJECT({"x", json_integer(at.x)}, {"y", json_integer(at.y)})});
    if (!frame)
        return true;
    at = placement_find(frame->place, at);
    bool inside = at.x >= 0 && at.x < frame_width(frame) && at.y >= 0 && at.y < frame_height(frame);
    JSON_PUT(plan->result, {"frame_id", json_text(frame->id)}, {"x", json_integer(at.x)},
             {"y", json_integer(at.y)}, {"inside_frame", json_boolean(inside)});
    return true;
}

static bool plan_list(struct plan *plan, UNUSED const json_t *arguments, UNUSED struct error *err)
{
    buf_add_text(&plan->summary, "There is one pointer");
    JSON_PUT(plan->result,
             {"pointers", JSON_ARRAY(JSON_OBJECT(
                              {"id", json_string("default")}, {"kind", json_string("foreground")},
                              {"label", json_string("the X pointer")}, {"default", json_true()}))});
    return true;
}

const struct tool pointer_tools[] = {
    {"computer_click", plan_click},
    {"computer_drag", plan_drag},
    {"computer_scroll", plan_scroll},
    {"computer_pointer_move", plan_move},
    {"computer_pointer_down", plan_down},
    {"computer_pointer_up", plan_up},
    {"computer_pointer_position", plan_position},
    {"computer_pointer_list", plan_list},
    {0},
};
