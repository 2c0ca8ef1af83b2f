#include "proto/app/task_check.h"

#include <ctype.h>

#include "proto/computer.h"
#include "proto/path.h"
#include "proto/text.h"

#define BLANKS " \t\r\n"
#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

char *check_tidy_home_path(const char *text)
{
    return xstrdup(text_starts(text, "~/")                ? text + strlen("~/")
                   : text_starts(text, COMPUTER_HOME "/") ? text + strlen(COMPUTER_HOME "/")
                                                          : text);
}

bool check_is_path(const char *text)
{
    AUTO_FREE char *clean = path_clean(text);
    return *text && text_is(clean, text) && !path_within(text, "~");
}

bool task_is_timestamp(const char *text)
{
    if (!text || !strchr(text, ':')) /* spares most texts the patterns */
        return false;
    return text_matches(text, "^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}"
                              "(:[0-9]{2}([.,][0-9]+)?)? ?(Z|[+-][0-9]{2}(:?[0-9]{2})?)?$") ||
           text_matches(text, "^[A-Z][a-z]{2} [A-Z][a-z]{2} +[0-9]{1,2} "
                              "[0-9]{2}:[0-9]{2}:[0-9]{2} [0-9]{4}$");
}

/* Gives what follows the address, or NULL. */
static const char *parse_cell(const char *text, uint32_t *row, uint32_t *column)
{
    uint32_t letters = 0, digits = 0;
    for (; *text >= 'A' && *text <= 'Z' && letters <= LIMIT_SHEET_COLUMNS; text++)
        letters = letters * 26 + (uint32_t)(*text - 'A' + 1);
    for (; *text >= '0' && *text <= '9' && digits <= LIMIT_SHEET_ROWS; text++)
        digits = digits * 10 + (uint32_t)(*text - '0');
    *row = digits - 1;
    *column = letters - 1;
    return *row < LIMIT_SHEET_ROWS && *column < LIMIT_SHEET_COLUMNS ? text : NULL;
}

bool task_parse_range(const char *text, struct cell_range *range)
{
    text = parse_cell(text, &range->top, &range->left);
    range->bottom = range->top;
    range->right = range->left;
    if (text && *text == ':')
        text = parse_cell(text + 1, &range->bottom, &range->right);
    return text && !*text && range->top <= range->bottom && range->left <= range->right;
}

static char *tidy_range(const char *text)
{
    struct buf tidy = {0};
    for (; *text; text++)
        if (*text != '$')
            buf_add(&tidy, &(char){(char)toupper((unsigned char)*text)}, 1);
    return buf_take(&tidy);
}

static bool is_range(const char *text)
{
    return task_parse_range(text, &(struct cell_range){0});
}

static bool is_pointer_or_empty(const char *text)
{
    for (const char *at = text; (at = strchr(at, '~')); at++)
        if (at[1] != '0' && at[1] != '1')
            return false;
    return !*text || *text == '/';
}

static bool is_pointer(const char *text)
{
    return *text && is_pointer_or_empty(text);
}

static bool is_selector(const char *text)
{
    return *text == '[' && strchr(text, '=') && text_ends(text, "]");
}

static bool has_no_line_end(const char *text)
{
    return !strchr(text, '\n');
}

static bool is_filled(const char *text)
{
    return text[strspn(text, BLANKS)] != '\0';
}

static bool is_setting(const char *text)
{
    return *text == '/' && !text_ends(text, "/") && !strstr(text, "//");
}

#define LINE FIELD_TEXT, FORM(has_no_line_end, "one line, without its line end")
#define FILLED FIELD_TEXT, FORM(is_filled, "a string that is not blank")
#define POINTER(test) FIELD_TEXT, FORM(test, "a JSON pointer, such as \"/groups/Editor/font\"")

const struct field check_members[] = {
    {"kind", FIELD_TEXT, .required = true},
    {"id", IDENTIFIER},
    {"file", HOME_FILE},
    {"reader", IDENTIFIER},
    {"lines", FIELD_LIST, BETWEEN(1, LIMIT_CHECK_LINES), ITEM(LINE)},
    {"exact", LINE},
    {"contains", LINE, AT_LEAST(1)},
    {"equals", FIELD_INT, AT_LEAST(0)},
    {"at_least", FIELD_INT, AT_LEAST(0)},
    {"at_most", FIELD_INT, AT_LEAST(0)},
    {"pointer", POINTER(is_pointer)},
    {"value", FIELD_ANY},
    {"tolerance", FIELD_NUMBER, AT_LEAST(0)},
    {"normalize_whitespace", FIELD_BOOL},
    {"text_attribute", FILLED},
    {"matching", FIELD_TEXT, FORM(is_selector, "a selector, such as \"[name=item]\"")},
    {"table", FIELD_TEXT, AT_LEAST(1)},
    {"where", FIELD_OBJECT},
    {"sheet", FIELD_TEXT, AT_LEAST(1)},
    {"cell", FIELD_TEXT, .tidy = tidy_range,
     FORM(is_range, "a cell, such as \"B2\", or a range, such as \"A1:C3\"")},
    {"formula", FIELD_ANY},
    {"text", FILLED},
    {"width", FIELD_INT, AT_LEAST(1)},
    {"height", FIELD_INT, AT_LEAST(1)},
    {"like", BUNDLE_PATH},
    {"key", FIELD_TEXT, FORM(is_setting, "a dconf key, such as \"/org/example/app/font\"")},
    {"role", FILLED},
    {"name", FIELD_TEXT},
    {"state", FIELD_TEXT,
     CHOICES("focused", "selected", "checked", "mixed", "pressed", "expanded", "collapsed",
             "editable", "required", "invalid", "modal", "busy", "disabled", "covered")},
    {"title", FILLED},
    {"class", FILLED},
    {"argv", COMMAND_WORDS},
    {0},
};

#define COUNT "equals at_least at_most "
#define ELEMENT "role name value state "
#define TEXT_OPTIONS "normalize_whitespace text_attribute "
#define OF_FILE_OR_READER "id file reader "

const struct variant check_kinds[] = {
    {"file_present", "file ", "", "id "},
    {"file_absent", "file ", "", "id "},
    {"lines_present", "lines ", "", OF_FILE_OR_READER},
    {"lines_absent", "lines ", "", OF_FILE_OR_READER},
    {"line_count", "", "exact contains " COUNT, OF_FILE_OR_READER},
    {"value_equals", "pointer value ", "tolerance ", OF_FILE_OR_READER},
    {"value_absent", "pointer ", "", OF_FILE_OR_READER},
    {"text_equals", "file pointer value ", TEXT_OPTIONS, "id ",
     .own = FIELDS({"value", FIELD_TEXT})},
    {"text_contains", "file pointer value ", TEXT_OPTIONS, "id ", .own = FIELDS({"value", FILLED})},
    {"member_count", "pointer ", "matching " COUNT, OF_FILE_OR_READER,
     .own = FIELDS({"pointer", POINTER(is_pointer_or_empty)})},
    {"row_present", "file table where ", "", "id "},
    {"row_absent", "file table where ", "", "id "},
    {"row_count", "file table ", "where " COUNT, "id "},
    {"cell_equals", "file cell ", "sheet value formula tolerance ", "id "},
    {"paragraph_present", "file text ", "", "id "},
    {"paragraph_absent", "file text ", "", "id "},
    {"image_matches", "file ", "width height like tolerance ", "id ",
     .own = FIELDS({"tolerance", FIELD_NUMBER, BETWEEN(0, 1)})},
    {"setting_equals", "key value ", "", "id "},
    {"element_present", "", ELEMENT, "id ", .own = FIELDS({"value", FIELD_TEXT})},
    {"element_absent", "", ELEMENT, "id ", .own = FIELDS({"value", FIELD_TEXT})},
    {"window_present", "", "title class ", "id "},
    {"answer_equals", "value ", "", "id "},
    {"command", "argv ", "", "id "},
    {"rest_unchanged", "", "file ", "id "},
    {0},
};

static bool has_some(const json_t *check, const char *const *names, bool only_one,
                     struct error *err)
{
    size_t given = 0;
    for (const char *const *name = names; *name; name++)
        given += json_object_get(check, *name) != NULL;
    AUTO_FREE char *list = words_join(names, ", ");
    return given == 1 || (given > 1 && !only_one) ||
           refuse(err, " must have %s one of %s.", only_one ? "exactly" : "at least", list);
}

#define HAS_ONE_OF(...) has_some(check, (const char *const[]){__VA_ARGS__, NULL}, true, err)
#define HAS_ANY_OF(...) has_some(check, (const char *const[]){__VA_ARGS__, NULL}, false, err)

static bool is_lasting(const json_t *value, const char *path, struct error *err)
{
    return !task_is_timestamp(json_plain_text(value)) ||
           refuse(err, ".%s must not be a date with a time, which differs in each episode.", path);
}

static bool lines_obey(const json_t *check, struct error *err)
{
    const json_t *lines = json_object_get(check, "lines");
    for (size_t i = 0; i < json_array_size(lines); i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (json_equal(json_array_get(lines, i), json_array_get(lines, earlier)))
                return refuse(err, ".lines[%zu] repeats lines[%zu]. To count, use line_count.", i,
                              earlier);
    return true;
}

static bool line_count_obeys(const json_t *check, struct error *err)
{
    return HAS_ONE_OF("exact", "contains");
}

static bool value_obeys(const json_t *check, struct error *err)
{
    const json_t *value = json_object_get(check, "value");
    if (json_object_get(check, "tolerance") && !json_is_number(value))
        return refuse(err, ".tolerance needs a value that is a number.");
    return is_lasting(value, "value", err);
}

static bool where_obeys(const json_t *check, struct error *err)
{
    json_t *where = json_object_get(check, "where"), *value;
    const char *column;
    json_object_foreach (where, column, value) {
        AUTO_FREE char *path = xformat("where.%s", column);
        if (!is_lasting(value, path, err))
            return false;
    }
    return !where || json_object_size(where) || refuse(err, ".where must name a column.");
}

static bool is_cell_content(const json_t *value, bool is_formula)
{
    const char *text = json_plain_text(value);
    return is_formula ? text && is_filled(text) : !json_is_array(value) && !json_is_object(value);
}

static bool fills_range(const json_t *rows, struct cell_range range, bool is_formula)
{
    bool fits = json_array_size(rows) == range.bottom - range.top + 1;
    for (size_t i = 0; fits && i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        fits = json_array_size(row) == range.right - range.left + 1;
        for (size_t k = 0; fits && k < json_array_size(row); k++)
            fits = is_cell_content(json_array_get(row, k), is_formula);
    }
    return fits;
}

static bool cell_obeys(const json_t *check, struct error *err)
{
    if (!HAS_ONE_OF("value", "formula"))
        return false;
    bool is_formula = json_object_get(check, "formula");
    const char *member = is_formula ? "formula" : "value", *cell = json_get_text(check, "cell", "");
    const char *form = is_formula ? "a formula, such as \"=SUM(B2:B9)\""
                                  : "a string, a number, true, false or null";
    const json_t *wanted = json_object_get(check, member);
    if (json_object_get(check, "tolerance") && !json_is_number(wanted) &&
        (is_formula || !json_is_array(wanted)))
        return refuse(err, ".tolerance needs a value that is a number.");
    if (!strchr(cell, ':'))
        return is_cell_content(wanted, is_formula) || refuse(err, ".%s must be %s.", member, form);
    struct cell_range range;
    return (task_parse_range(cell, &range) && fills_range(wanted, range, is_formula)) ||
           refuse(err, ".%s must be a list of %u rows, each a list of %u cells, and each cell %s.",
                  member, range.bottom - range.top + 1, range.right - range.left + 1, form);
}

static bool image_obeys(const json_t *check, struct error *err)
{
    if (json_object_get(check, "tolerance") && !json_object_get(check, "like"))
        return refuse(err, ".tolerance needs like.");
    return HAS_ANY_OF("width", "height", "like");
}

static bool element_obeys(const json_t *check, struct error *err)
{
    return HAS_ANY_OF("role", "name", "value", "state");
}

static bool window_obeys(const json_t *check, struct error *err)
{
    return HAS_ANY_OF("title", "class");
}

static bool is_answer(const json_t *value)
{
    const char *text = json_plain_text(value);
    return json_is_number(value) || (text && is_filled(text));
}

static bool answer_obeys(const json_t *check, struct error *err)
{
    const json_t *value = json_object_get(check, "value");
    bool fits = is_answer(value) || json_array_size(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        fits &= is_answer(json_array_get(value, i));
    return fits || refuse(err, ".value must be a string that is not blank, or a list of those.");
}

bool check_obeys_rules(const json_t *check, struct error *err)
{
    static const struct {
        const char *kind_start;
        bool (*obeys)(const json_t *check, struct error *err);
    } rules[] = {
        {"lines_", lines_obey},    {"line_count", line_count_obeys},
        {"value_", value_obeys},   {"text_", value_obeys},
        {"row_", where_obeys},     {"cell_", cell_obeys},
        {"image_", image_obeys},   {"element_", element_obeys},
        {"window_", window_obeys}, {"answer_", answer_obeys},
    };
    const char *kind = json_get_text(check, "kind", "");
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (text_starts(kind, rules[i].kind_start) && !rules[i].obeys(check, err))
            return false;
    if (variant_takes(variant_named(check_kinds, kind), "reader") &&
        !json_object_get(check, "file") && !json_object_get(check, "reader"))
        return refuse(err, ".file is required.");
    return !text_ends(kind, "_count") || HAS_ONE_OF("equals", "at_least", "at_most");
}

const char *check_reader_output(const json_t *check)
{
    return text_starts(json_get_text(check, "kind", ""), "line") ? "lines" : "json";
}
