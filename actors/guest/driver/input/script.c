#include "actors/guest/driver/input/script.h"

#include <math.h>

#include "actors/guest/driver/input/keysyms.h"
#include "actors/guest/driver/settings.h"
#include "proto/text.h"

/* Chromium takes two presses with the same time for one event, seen twice. */
#define MULTI_CLICK_PAUSE_MS 2

#define DRAG_STRIDE 20 /* pixels */

/* Chromium drops only after three motions inside the target, each in a frame of its own. */
#define LANDING_MOVES 3
#define LANDING_PAUSE_MS 16
#define LANDING_PACE_MS 500

/* A long text goes no faster than the app takes it, so that a cancel still has something to stop.
 */
#define PACE_EVERY_CHARACTERS 1024
#define TYPING_PACE_MS 2000

void script_insert(struct script *script, size_t at, const struct step *steps, size_t count)
{
    if (script->count + count > script->capacity) {
        script->capacity = MAX(2 * (script->count + count), 16);
        script->steps = xrealloc(script->steps, script->capacity * sizeof(*steps));
    }
    memmove(&script->steps[at + count], &script->steps[at], (script->count - at) * sizeof(*steps));
    memcpy(&script->steps[at], steps, count * sizeof(*steps));
    script->count += count;
}

void script_free(struct script *script)
{
    free(script->steps);
    *script = (struct script){0};
}

const struct step *script_find(const struct script *script, enum step_kind kind)
{
    for (size_t i = 0; i < script->count; i++)
        if (script->steps[i].kind == kind)
            return &script->steps[i];
    return NULL;
}

void script_pause(struct script *script, int ms)
{
    if (ms > 0)
        script_add(script, STEP_PAUSE, .ms = ms);
}

void script_click(struct script *script, enum button button, int count)
{
    for (int i = 0; i < count; i++) {
        if (i > 0 && !button_is_wheel(button))
            script_pause(script, MULTI_CLICK_PAUSE_MS);
        script_add(script, STEP_BUTTON_DOWN, .button = button);
        script_add(script, STEP_BUTTON_UP, .button = button);
    }
}

static double distance(struct point from, struct point to)
{
    return hypot(to.x - from.x, to.y - from.y);
}

static struct point between(struct point from, struct point to, double share)
{
    return (struct point){from.x + (int)lround((to.x - from.x) * share),
                          from.y + (int)lround((to.y - from.y) * share)};
}

static int moves_of_leg(const struct point *leg)
{
    return MAX(2, (int)ceil(distance(leg[0], leg[1]) / DRAG_STRIDE));
}

/* The point of a leg that lies that many pixels before its end. */
static struct point short_of_end(const struct point *leg, int pixels)
{
    return between(leg[1], leg[0], MIN(pixels / MAX(distance(leg[0], leg[1]), 1), 1));
}

/* The last pixels of the path are taken one by one, so that a drawn line never overshoots. */
static void add_landing(struct script *script, const struct point *leg)
{
    for (int left = LANDING_MOVES; left >= 0; left--) {
        script_add(script, STEP_MOVE, .point = short_of_end(leg, left));
        script_add(script, STEP_PACE, .ms = LANDING_PACE_MS);
        script_pause(script, LANDING_PAUSE_MS);
        script_add(script, STEP_PAGE);
    }
}

void script_glide(struct script *script, const struct point *path, size_t count, int duration_ms)
{
    while (count > 2 && distance(path[count - 2], path[count - 1]) == 0)
        count--;
    int total = 0, done = 0;
    for (size_t leg = 0; leg + 1 < count; leg++)
        total += moves_of_leg(&path[leg]);

    for (size_t leg = 0; leg + 1 < count; leg++) {
        int moves = moves_of_leg(&path[leg]);
        for (int move = 1; move <= moves; move++, done++) {
            script_pause(script, duration_ms * (done + 1) / total - duration_ms * done / total);
            if (done + 1 < total)
                script_add(script, STEP_MOVE,
                           .point = between(path[leg], path[leg + 1], (double)move / moves));
        }
    }
    add_landing(script, &path[count - 2]);
}

void script_drag(struct script *script, enum button button, const struct point *path, size_t count,
                 int duration_ms)
{
    script_add(script, STEP_BUTTON_DOWN, .button = button);
    script_glide(script, path, count, duration_ms);
    script_add(script, STEP_BUTTON_UP, .button = button);
}

bool script_type(struct script *script, const char *text, size_t size, struct error *err)
{
    script_add(script, STEP_BEGIN_TEXT);
    for (size_t at = 0, typed = 0; at < size; typed++) {
        uint32_t code_point = 0;
        at += utf8_decode(text + at, size - at, &code_point);
        uint32_t keysym = keysym_of_character(code_point);
        if (!keysym)
            return error_set(err, ERROR_INVALID_ARGUMENT,
                             "character %zu of the text is the control character U+%04X; only "
                             "newline and tab can be typed, so press other keys by name",
                             typed + 1, code_point);
        if (typed > 0)
            script_pause(script, settings.type_delay_ms);
        if (typed > 0 && typed % PACE_EVERY_CHARACTERS == 0)
            script_add(script, STEP_PACE, .ms = TYPING_PACE_MS);
        script_add(script, STEP_KEY_DOWN, .keysym = keysym);
        script_pause(script, settings.tap_hold_ms);
        script_add(script, STEP_KEYS_UP);
    }
    return true;
}

bool script_may_activate(const struct script *script)
{
    uint32_t last = 0;
    for (size_t i = 0; i < script->count; i++) {
        if (script->steps[i].kind == STEP_KEY_DOWN)
            last = script->steps[i].keysym;
        if (keysym_is_alt(last))
            return true;
    }
    return keysym_is_enter(last) || last == XKB_KEY_space;
}

bool script_only_points(const struct script *script)
{
    return script_find(script, STEP_MOVE) && !script_find(script, STEP_BUTTON_DOWN) &&
           !script_find(script, STEP_BUTTON_UP);
}
