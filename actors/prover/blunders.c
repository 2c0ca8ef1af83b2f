#include "actors/prover/blunders.h"

#include <ctype.h>

#include "proto/text.h"

#define LIMIT_BLUNDERS_OF_A_KIND 8
#define SHOWN_BYTES 60

static bool is(const json_t *step, const char *action)
{
    return text_is(json_get_text(step, "action", ""), action);
}

static bool has_effect(const json_t *step)
{
    return !is(step, "wait") && !is(step, "screenshot") && !is(step, "zoom") &&
           !is(step, "pointer");
}

static char *show_step(const json_t *solution, size_t index)
{
    const json_t *step = json_array_get(solution, index);
    json_auto_t *brief = JSON_COPY_MEMBERS(json_object(), step, "text", "keys", "x", "y", "window");
    AUTO_FREE char *shown = json_show(brief);
    size_t kept = utf8_prefix(shown, strlen(shown), SHOWN_BYTES);
    return xformat("solution[%zu] (%s %.*s%s)", index, json_get_text(step, "action", ""), (int)kept,
                   shown, shown[kept] ? "..." : "");
}

static json_t *make_blunder(const char *kind, json_t *what, json_t *steps)
{
    return JSON_OBJECT({"kind", json_string(kind)}, {"what", what}, {"steps", steps});
}

static json_t *cut_short(const json_t *solution, size_t index)
{
    AUTO_FREE char *step = show_step(solution, index);
    json_t *steps = json_array();
    for (size_t i = 0; i < index; i++)
        json_array_append(steps, json_array_get(solution, i));
    return make_blunder("cut_short", json_format("It stops before %s.", step), steps);
}

static json_t *leave_out(const json_t *solution, size_t index)
{
    AUTO_FREE char *step = show_step(solution, index);
    json_t *steps = json_copy((json_t *)solution);
    json_array_remove(steps, index);
    return make_blunder("step_left_out", json_format("It leaves out %s.", step), steps);
}

/* The piece of the step's text that begins at `start`, and has that size, becomes `other`. */
static json_t *type_other(const json_t *solution, size_t index, size_t start, size_t size,
                          const char *other)
{
    json_t *steps = json_deep_copy(solution), *step = json_array_get(steps, index);
    const char *text = json_get_text(step, "text", "");
    json_t *what = json_format("In solution[%zu] it types \"%.200s\" for \"%.*s\".", index, other,
                               (int)MIN(size, 200), text + start);
    JSON_PUT(step, {"text", json_format("%.*s%s%s", (int)start, text, other, text + start + size)});
    return make_blunder("other_text", what, steps);
}

/* Each line or cell that it types has one character wrong, or one too many. */
static void add_other_texts(json_t *blunders, const json_t *solution, size_t index)
{
    const char *text = json_get_text(json_array_get(solution, index), "text", "");
    for (size_t start = 0, size; start < strlen(text); start += size + 1) {
        size = strcspn(text + start, "\n\t");
        AUTO_FREE char *wrong = xstrndup(text + start, size);
        char *last = wrong + size;
        while (last > wrong && !isalnum((unsigned char)last[-1]))
            last--;
        bool is_number = last > wrong && isdigit((unsigned char)last[-1]);
        AUTO_FREE char *longer = xformat("%s%c", wrong, is_number ? '1' : 'x');
        if (last > wrong) {
            last[-1] = (char)(last[-1] + (strchr("9zZ", last[-1]) ? -1 : 1));
            json_array_append_new(blunders, type_other(solution, index, start, size, wrong));
        }
        if (size > 0)
            json_array_append_new(blunders, type_other(solution, index, start, size, longer));
    }
}

/* The last is always among them. */
static void add_spread(json_t *chosen, const json_t *all)
{
    size_t count = json_array_size(all), wanted = MIN(count, LIMIT_BLUNDERS_OF_A_KIND);
    for (size_t i = 1; i <= wanted; i++)
        json_array_append(chosen, json_array_get(all, i * count / wanted - 1));
}

json_t *blunders_list(const json_t *solution)
{
    json_auto_t *short_ones = json_array(), *gaps = json_array(), *texts = json_array();
    size_t previous = SIZE_MAX;
    json_t *step;
    EACH_ITEM (step, solution) {
        if (!has_effect(step))
            continue;
        if (previous != SIZE_MAX) {
            json_array_append_new(short_ones, cut_short(solution, step_at));
            json_array_append_new(gaps, leave_out(solution, previous));
        }
        add_other_texts(texts, solution, step_at);
        previous = step_at;
    }
    json_t *chosen = json_array();
    add_spread(chosen, texts);
    add_spread(chosen, gaps);
    add_spread(chosen, short_ones);
    return chosen;
}
