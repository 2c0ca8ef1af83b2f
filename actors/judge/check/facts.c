#include "actors/judge/check/facts.h"

#include <strings.h>
#include <wctype.h>

#include "actors/judge/check/content.h"
#include "actors/judge/read/plain.h"
#include "actors/judge/value.h"
#include "proto/app/task_check.h"
#include "proto/limits.h"
#include "proto/text.h"

#define READER_MARK "REA "
#define LIMIT_READER_OUTPUT_BYTES (1 * MIB)

/* In lower case, with single spaces. The caller frees it. */
static char *fold(const char *text)
{
    AUTO_FREE char *collapsed = value_collapse(text);
    struct buf folded = {0};
    uint32_t code;
    size_t size, left = strlen(collapsed);
    for (const char *at = collapsed; left && (size = utf8_decode(at, left, &code)); at += size) {
        utf8_encode(&folded, towlower(towupper(code)));
        left -= size;
    }
    return buf_take(&folded);
}

static bool accepts(const json_t *accepted, const char *answer)
{
    json_t *choice;
    EACH_ITEM (choice, accepted)
        if (accepts(choice, answer))
            return true;
    double number;
    if (!json_is_string(accepted))
        return json_is_number(accepted) && value_parse_number(answer, &number) &&
               value_same_number(number, json_number_value(accepted));
    AUTO_FREE char *wanted = fold(json_string_value(accepted)), *given = fold(answer);
    return text_is(wanted, given);
}

static struct verdict check_answer(const json_t *check, const json_t *answer)
{
    if (!answer || json_is_null(answer))
        return FAILED("no answer was given");
    AUTO_FREE char *shown = json_show(answer);
    const char *text = json_plain_text(answer) ? json_plain_text(answer) : shown;
    bool passes = accepts(json_object_get(check, "value"), text);
    return DECIDED(passes, "the answer %s is %s", SHOWN(answer), passes ? "right" : "wrong");
}

static bool same_words(const char *one, const char *other)
{
    AUTO_FREE char *first = value_collapse(one), *second = value_collapse(other);
    return text_is(first, second);
}

static bool element_fits(const json_t *check, const json_t *element)
{
    const char *role = json_get_text(element, "role", ""),
               *name = json_get_text(element, "name", "");
    const char *state = json_get_text(check, "state", NULL);
    const char *wanted = json_get_text(check, "value", NULL);
    const char *value = json_get_text(element, "value", NULL);
    AUTO_WORDS struct words states = {0};
    json_to_words(json_object_get(element, "states"), &states);
    /* A value that is empty, or equals the name, is left out of an element. */
    return strcasecmp(json_get_text(check, "role", role), role) == 0 &&
           same_words(json_get_text(check, "name", name), name) &&
           (!wanted ||
            (value ? same_words(wanted, value) : !*wanted || same_words(wanted, name))) &&
           (!state || words_contain(&states, state));
}

static bool window_fits(const json_t *check, const json_t *window)
{
    const char *class_name = json_get_text(check, "class", NULL);
    return strstr(json_get_text(window, "title", ""), json_get_text(check, "title", "")) &&
           (!class_name || strcasecmp(class_name, json_get_text(window, "class", "")) == 0 ||
            strcasecmp(class_name, json_get_text(window, "instance", "")) == 0);
}

static bool is_partly_read(const json_t *screen)
{
    return json_get_bool(screen, "truncated") ||
           json_array_size(json_object_get(screen, "unresponsive")) ||
           json_array_size(json_object_get(screen, "incomplete"));
}

static struct verdict check_screen(const json_t *check, const json_t *screen, const json_t *rows)
{
    bool is_window = check_is(check, "window_present"), wants = !check_is(check, "element_absent");
    const char *unit = is_window ? "window" : "element";
    json_auto_t *wanted =
        JSON_COPY_MEMBERS(json_object(), check, "role", "name", "value", "state", "title", "class");
    json_auto_t *near = json_array();
    json_t *row;
    EACH_ITEM (row, rows) {
        json_auto_t *brief = JSON_COPY_MEMBERS(json_object(), row, "role", "name", "value",
                                               "states", "title", "class");
        if ((is_window ? window_fits : element_fits)(check, row))
            return DECIDED(wants, "the screen has the %s %s", unit, SHOWN(brief));
        const char *key = json_object_get(check, "name") ? "name" : "role";
        if (is_window || json_equal(json_object_get(check, key), json_object_get(row, key)))
            json_array_append(near, brief);
    }
    if (is_partly_read(screen))
        return UNDECIDED("no %s is %s, but not all of the screen was read", unit, SHOWN(wanted));
    return DECIDED(!wants, "none of the %zu %ss is %s%s%s", json_array_size(rows), unit,
                   SHOWN(wanted), json_array_size(near) ? "; there are " : "",
                   json_array_size(near) ? SHOWN(near) : "");
}

static struct verdict check_command(const json_t *facts)
{
    long long code = json_get_int(facts, "exit_code", -1);
    AUTO_FREE char *last = text_last_line(json_get_text(facts, "output", ""));
    return DECIDED(code == 0, "the command exited with %lld%s%s", code, *last ? ": " : "", last);
}

static bool read_marked_lines(const json_t *output, bool is_json, struct document *document,
                              struct error *err)
{
    const char *rest = json_plain_text(output);
    AUTO_BUF struct buf text = {0};
    if (!rest || json_string_length(output) > LIMIT_READER_OUTPUT_BYTES)
        return error_set(err, ERROR_FAILED, "its reader printed over 1 MiB, or what is not text");
    for (size_t size; *rest; rest += size + (rest[size] != '\0')) {
        size = strcspn(rest, "\n");
        if (!text_starts(rest, READER_MARK))
            continue;
        buf_add(&text, rest + strlen(READER_MARK),
                size - strlen(READER_MARK) - (rest[size - 1] == '\r'));
        buf_add_text(&text, "\n");
    }
    if (!text.size)
        return error_set(err, ERROR_FAILED, "its reader printed no line that begins \"%s\"",
                         READER_MARK);
    document->format = is_json ? "json" : "text";
    document->shape = is_json ? SHAPE_TREE : SHAPE_LINES;
    document->view = is_json ? json_parse(text.data, text.size) : plain_lines_view(text.data, err);
    return document->view || error_set(err, ERROR_FAILED, "its reader's marked lines are not JSON");
}

static struct verdict check_reader(const json_t *check, const json_t *output)
{
    AUTO_DOCUMENT struct document document = {0};
    struct error err;
    if (!read_marked_lines(output, text_is(check_reader_output(check), "json"), &document, &err))
        document_spoil(&document, err.text);
    return check_content(check, &document, NULL);
}

bool check_facts(const json_t *check, const json_t *order, struct verdict *verdict,
                 struct error *err)
{
    if (check_is(check, "answer_equals")) {
        *verdict = check_answer(check, json_object_get(order, "answer"));
        return true;
    }
    const char *id = json_get_text(check, "id", ""), *reader = json_get_text(check, "reader", NULL);
    bool is_command = check_is(check, "command");
    const json_t *facts = reader       ? json_object_get(json_object_get(order, "readers"), reader)
                          : is_command ? json_object_get(json_object_get(order, "commands"), id)
                                       : json_object_get(order, "screen");
    const json_t *needed = json_object_get(facts, reader                              ? "output"
                                                  : is_command                        ? "exit_code"
                                                  : check_is(check, "window_present") ? "windows"
                                                                                      : "elements");
    if (json_get_text(facts, "error", NULL))
        *verdict = UNDECIDED("%s: %s",
                             reader       ? "the reader failed"
                             : is_command ? "the command could not be run"
                                          : "the screen could not be read",
                             json_get_text(facts, "error", ""));
    else if (reader && json_is_string(needed))
        *verdict = check_reader(check, needed);
    else if (is_command && json_is_integer(needed))
        *verdict = check_command(facts);
    else if (!reader && !is_command && json_is_array(needed))
        *verdict = check_screen(check, facts, needed);
    else
        return error_set(err, ERROR_FAILED,
                         "the check \"%s\" (%s) needs a computer. Grade it with check_build_task.",
                         id, json_get_text(check, "kind", ""));
    return true;
}
