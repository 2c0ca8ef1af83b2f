#include "mcp/schema.h"

#include <strings.h>

#include "proto/text.h"

#define LIMIT_LIST_ITEMS 4096
#define LIMIT_QUOTED_BYTES 80
#define LARGEST_EXACT_REAL 9007199254740992.0

struct check {
    json_t *path; /* of the value at hand */
    json_t **issue;
    struct error *err;
};

static char *show_path(const json_t *path)
{
    struct buf text = {0};
    for (size_t i = 0; i < json_array_size(path); i++) {
        const json_t *step = json_array_get(path, i);
        if (json_is_string(step))
            buf_format(&text, "%s%.*s", i ? "." : "", LIMIT_QUOTED_BYTES, json_string_value(step));
        else
            buf_format(&text, "[%d]", (int)json_integer_value(step));
    }
    return text.size ? buf_take(&text) : xstrdup("arguments");
}

static char *show_names(const json_t *names)
{
    AUTO_WORDS struct words words = {0};
    json_to_words(names, &words);
    return words.count ? words_join(words_list(&words), ", ") : xstrdup("nothing");
}

/* The message is the path, then the sentence. The reference of `expected` is taken. */
PRINTF(4, 5)
static json_t *refuse(struct check *check, const char *reason, json_t *expected, const char *format,
                      ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *sentence = xvformat(format, args);
    va_end(args);
    AUTO_FREE char *where = show_path(check->path);
    error_fill(check->err, ERROR_INVALID_REQUEST, "%s %s", where, sentence);
    *check->issue = json_pack("{sosssoso*}", "path", json_copy(check->path), "reason", reason,
                              "message", json_text(check->err->text), "expected", expected);
    return NULL;
}

static json_t *refuse_value(struct check *check, const char *reason, json_t *expected,
                            const char *form, const json_t *value)
{
    AUTO_FREE char *shown = json_show(value);
    size_t size = strlen(shown);
    size_t kept = utf8_prefix(shown, size, LIMIT_QUOTED_BYTES);
    return refuse(check, reason, expected, "must be %s, not %.*s%s.", form, (int)kept, shown,
                  kept < size ? "..." : "");
}

static bool check_bounds(struct check *check, const struct field *field, double amount,
                         const char *verb, const char *unit)
{
    if (!field->bounded || (amount >= field->least && (field->most == 0 || amount <= field->most)))
        return true;
    AUTO_FREE char *range = field->most == 0 ? xformat("at least %.15g", field->least)
                            : field->most == field->least
                                ? xformat("exactly %.15g", field->most)
                                : xformat("from %.15g to %.15g", field->least, field->most);
    refuse(check, "out_of_range", NULL, "must %s %s%s, not %.15g.", verb, range, unit, amount);
    return false;
}

static json_t *refuse_choice(struct check *check, const char *reason, json_t *choices,
                             const json_t *value)
{
    AUTO_FREE char *names = show_names(choices);
    AUTO_FREE char *form = xformat("one of %s", names);
    return refuse_value(check, reason, json_incref(choices), form, value);
}

static json_t *check_choice(struct check *check, const struct field *field, json_t *choices,
                            json_t *value)
{
    for (size_t i = 0; i < json_array_size(choices); i++) {
        json_t *choice = json_array_get(choices, i);
        if (strcasecmp(json_string_value(choice), json_string_value(value)) == 0)
            return json_incref(choice);
    }
    return field->open_choices ? json_incref(value)
                               : refuse_choice(check, "invalid_value", choices, value);
}

static json_t *check_text(struct check *check, const struct field *parent,
                          const struct field *field, json_t *value)
{
    const char *text = json_string_value(value);
    size_t size = json_string_length(value);
    if (!field->verbatim && strlen(text) != size)
        return refuse(check, "invalid_format", NULL, "must not hold a NUL character.");
    if (!check_bounds(check, field, (double)utf8_length(text, size), "have", " characters"))
        return NULL;
    if ((field->pattern && !text_matches(text, field->pattern)) ||
        (field->accepts && !field->accepts(text)))
        return refuse_value(check, "invalid_format", NULL, field->form, value);
    json_auto_t *choices = schema_choices(parent, field);
    return choices ? check_choice(check, field, choices, value) : json_incref(value);
}

static json_t *check_number(struct check *check, const struct field *field, json_t *value)
{
    double number = json_number_value(value);
    bool whole =
        json_is_integer(value) || (number > -LARGEST_EXACT_REAL && number < LARGEST_EXACT_REAL &&
                                   number == (double)(int64_t)number);
    if (!whole && field->type == FIELD_INT)
        return refuse_value(check, "invalid_type", NULL, "a whole number", value);
    if (!check_bounds(check, field, number, "be", ""))
        return NULL;
    return whole && json_is_real(value) ? json_integer((int64_t)number) : json_incref(value);
}

static json_t *check_value(struct check *check, const struct field *parent,
                           const struct field *field, json_t *value);

/* Checks a value that lies one step down, and takes the reference of that step. */
static json_t *check_inner(struct check *check, json_t *step, const struct field *parent,
                           const struct field *field, json_t *value)
{
    json_array_append_new(check->path, step);
    json_t *strict =
        value ? check_value(check, parent, field, value)
              : refuse(check, "missing_argument", schema_choices(parent, field), "is required.%s%s",
                       field->help ? " " : "", field->help ? field->help : "");
    json_array_remove(check->path, json_array_size(check->path) - 1);
    return strict;
}

static json_t *check_list(struct check *check, const struct field *field, json_t *value)
{
    static const struct field any_list = {BETWEEN(0, LIMIT_LIST_ITEMS)};
    size_t count = json_array_size(value);
    if (!check_bounds(check, field, (double)count, "have", " items") ||
        !check_bounds(check, &any_list, (double)count, "have", " items"))
        return NULL;
    json_auto_t *strict = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *item = check_inner(check, json_integer((json_int_t)i), NULL, field->item,
                                   json_array_get(value, i));
        if (json_array_append_new(strict, item) < 0)
            return NULL;
    }
    return json_incref(strict);
}

static const struct field *find_member(const struct field *list, const char *name)
{
    for (; list && list->name; list++)
        if (strcmp(list->name, name) == 0)
            return list;
    return NULL;
}

static void add_names(json_t *names, const char *list)
{
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        json_array_append_new(names, json_stringn(list, (size_t)(end - list)));
}

static json_t *refuse_stray(struct check *check, const struct field *object,
                            const struct variant *variant, const char *name)
{
    json_t *expected = json_array();
    if (variant) {
        add_names(expected, variant->required);
        add_names(expected, variant->optional);
    }
    const struct field *lists[] = {object->common, object->members};
    for (size_t i = 0; !variant && i < COUNT_OF(lists); i++)
        for (const struct field *member = lists[i]; member && member->name; member++)
            json_array_append_new(expected, json_string(member->name));
    AUTO_FREE char *names = show_names(expected);
    AUTO_FREE char *owner = variant                        ? xstrdup(variant->name)
                            : json_array_size(check->path) ? show_path(check->path)
                                                           : xstrdup("This tool");
    AUTO_FREE char *where = variant && json_array_size(check->path) ? show_path(check->path) : NULL;
    json_array_append_new(check->path, json_string(name));
    refuse(check, "unknown_argument", expected, "is unknown here.");
    error_fill(check->err, ERROR_INVALID_REQUEST, "%s does not take %.*s; it takes %s.", owner,
               LIMIT_QUOTED_BYTES, name, names);
    if (where)
        error_fill_prefix(check->err, "%s", where);
    return NULL;
}

static bool check_member(struct check *check, const struct field *object,
                         const struct field *member, bool required, const json_t *value,
                         json_t *strict)
{
    json_t *given = json_object_get(value, member->name);
    if (json_is_null(given))
        given = NULL;
    return (!given && !required) ||
           json_object_set_new(
               strict, member->name,
               check_inner(check, json_string(member->name), object, member, given)) == 0;
}

static json_t *check_object(struct check *check, const struct field *object, json_t *value)
{
    json_auto_t *strict = json_object();
    const struct field *members = object->members;
    const struct variant *variant = NULL;
    if (object->variants) {
        if (!check_member(check, object, members, true, value, strict))
            return NULL;
        variant = variant_named(object->variants, json_get_text(strict, members->name, NULL));
        members++;
    }

    /* A stray comes first: it is often a required member under a wrong name. */
    const char *name;
    json_t *given;
    json_object_foreach (value, name, given) {
        bool fits = find_member(members, name) &&
                    (!variant || json_is_null(given) || variant_takes(variant, name));
        if (!fits && !find_member(object->common, name) && !json_object_get(strict, name))
            return refuse_stray(check, object, variant, name);
    }

    const struct variant needs = {.required = variant ? variant->required : "", .optional = ""};
    const struct field *lists[] = {object->common, members};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct field *member = lists[i]; member && member->name; member++)
            if (!check_member(check, object, member,
                              member->required || variant_takes(&needs, member->name), value,
                              strict))
                return NULL;
    return json_incref(strict);
}

static bool has_type(const json_t *value, enum field_type type)
{
    switch (type) {
    case FIELD_TEXT:
        return json_is_string(value);
    case FIELD_BOOL:
        return json_is_boolean(value);
    case FIELD_LIST:
        return json_is_array(value);
    case FIELD_OBJECT:
        return json_is_object(value);
    default:
        return json_is_number(value);
    }
}

/* Some clients send every argument as a string. The result is a new reference. */
static json_t *unquote(const struct field *field, json_t *value)
{
    if (field->type == FIELD_TEXT || !json_is_string(value))
        return json_incref(value);
    json_auto_t *parsed = json_parse(json_string_value(value), json_string_length(value));
    if (has_type(parsed, field->type))
        return json_incref(parsed);
    return field->bare_item ? json_pack("[O]", value) : json_incref(value);
}

static json_t *check_value(struct check *check, const struct field *parent,
                           const struct field *field, json_t *value)
{
    static const char *const forms[] = {
        [FIELD_TEXT] = "a string",   [FIELD_INT] = "a whole number",
        [FIELD_NUMBER] = "a number", [FIELD_BOOL] = "true or false",
        [FIELD_LIST] = "a list",     [FIELD_OBJECT] = "an object",
    };
    json_auto_t *typed = unquote(field, value);
    if (!has_type(typed, field->type)) {
        json_auto_t *choices = schema_choices(parent, field);
        return choices ? refuse_choice(check, "invalid_type", choices, value)
                       : refuse_value(check, "invalid_type", NULL, forms[field->type], value);
    }
    switch (field->type) {
    case FIELD_TEXT:
        return check_text(check, parent, field, typed);
    case FIELD_BOOL:
        return json_incref(typed);
    case FIELD_LIST:
        return check_list(check, field, typed);
    case FIELD_OBJECT:
        return check_object(check, field, typed);
    default:
        return check_number(check, field, typed);
    }
}

json_t *schema_check(const struct field *field, json_t *value, json_t **issue, struct error *err)
{
    json_auto_t *path = json_array();
    struct check check = {.path = path, .issue = issue, .err = err};
    return check_value(&check, NULL, field, value);
}
