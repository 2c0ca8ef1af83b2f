#include "proto/schema/schema.h"

#include <strings.h>

#include "proto/text.h"

#define LIMIT_LIST_ITEMS 4096
#define QUOTED_BYTES 80

struct check {
    enum schema_mode mode;
    json_t *path; /* of the value at hand */
    const char *reason;
    json_t *expected;
    struct error err;
};

static char *show_path(const struct check *check)
{
    struct buf text = {0};
    for (size_t i = 0; i < json_array_size(check->path); i++) {
        const json_t *step = json_array_get(check->path, i);
        if (json_is_string(step))
            buf_format(&text, "%s%.*s", i ? "." : "", QUOTED_BYTES, json_string_value(step));
        else
            buf_format(&text, "[%d]", (int)json_integer_value(step));
    }
    return text.size ? buf_take(&text)
                     : xstrdup(check->mode == SCHEMA_DOCUMENT ? "it" : "arguments");
}

static char *show_names(const json_t *names)
{
    AUTO_WORDS struct words words = {0};
    json_to_words(names, &words);
    return words.count ? words_join(words_list(&words), ", ") : xstrdup("nothing");
}

/* The message is the path, and then the sentence. */
PRINTF(3, 4) static json_t *refuse(struct check *check, const char *reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vfill(&check->err, ERROR_FAILED, format, args);
    va_end(args);
    AUTO_FREE char *where = show_path(check);
    error_fill(&check->err,
               text_ends(reason, "_argument") ? ERROR_INVALID_PARAMS : ERROR_INVALID_ARGUMENT,
               "%s %s", where, check->err.text);
    check->reason = reason;
    return NULL;
}

static json_t *refuse_value(struct check *check, const char *reason, const char *form,
                            const json_t *value)
{
    AUTO_FREE char *shown = json_show(value);
    size_t kept = utf8_prefix(shown, strlen(shown), QUOTED_BYTES);
    return refuse(check, reason, "must be %s, not %.*s%s.", form, (int)kept, shown,
                  shown[kept] ? "..." : "");
}

static json_t *refuse_choice(struct check *check, const char *reason, json_t *choices,
                             const json_t *value)
{
    AUTO_FREE char *names = show_names(choices);
    AUTO_FREE char *form = xformat("one of %s", names);
    check->expected = json_incref(choices);
    return refuse_value(check, reason, form, value);
}

static bool check_bounds(struct check *check, const struct field *field, double amount,
                         const char *verb, const char *unit)
{
    bool may_be_large = field->most == 0 || (check->mode == SCHEMA_UNBOUNDED && field->name);
    if (!field->bounded || (amount >= field->least && (may_be_large || amount <= field->most)))
        return true;
    AUTO_FREE char *range =
        field->most == field->least && field->most > 0 ? xformat("exactly %.15g", field->most)
        : amount < field->least                        ? xformat("at least %.15g", field->least)
                                : xformat("from %.15g to %.15g", field->least, field->most);
    return refuse(check, "out_of_range", "must %s %s%s, not %.15g.", verb, range, unit, amount);
}

static json_t *check_choice(struct check *check, const struct field *field, json_t *choices,
                            const json_t *value)
{
    for (size_t i = 0; i < json_array_size(choices); i++) {
        json_t *choice = json_array_get(choices, i);
        if ((check->mode == SCHEMA_STRICT ? strcmp : strcasecmp)(json_string_value(choice),
                                                                 json_string_value(value)) == 0)
            return json_incref(choice);
    }
    refuse_choice(check, "invalid_value", choices, value);
    check->err.code = field->open_choices ? ERROR_UNSUPPORTED : check->err.code;
    return NULL;
}

static json_t *check_text(struct check *check, const struct field *parent,
                          const struct field *field, json_t *value)
{
    const char *given = json_plain_text(value);
    if (!given)
        return refuse(check, "invalid_format", "must not hold a NUL character.");
    AUTO_FREE char *text =
        (field->tidy && check->mode != SCHEMA_STRICT ? field->tidy : xstrdup)(given);
    if (!text || (field->accepts && !field->accepts(text)))
        return refuse_value(check, "invalid_format", field->form, value);
    if (!check_bounds(check, field, (double)utf8_length(text, strlen(text)), "have", " characters"))
        return NULL;
    json_auto_t *choices = schema_choices(parent, field);
    json_auto_t *tidied = json_string_nocheck(text);
    return choices ? check_choice(check, field, choices, tidied) : json_incref(tidied);
}

static json_t *check_number(struct check *check, const struct field *field, json_t *value)
{
    double number = json_number_value(value);
    json_auto_t *plain = json_is_real(value) && check->mode != SCHEMA_STRICT ? json_number(number)
                                                                             : json_incref(value);
    if (field->type == FIELD_INT && !json_is_integer(plain))
        return refuse_value(check, "invalid_type", "a whole number", value);
    return check_bounds(check, field, number, "be", "") ? json_incref(plain) : NULL;
}

static json_t *check_value(struct check *check, const struct field *parent,
                           const struct field *field, json_t *value);

/* Checks a value that lies one step down, and takes the reference of that step. A refusal leaves
 * the path at the fault. */
static json_t *check_inner(struct check *check, json_t *step, const struct field *parent,
                           const struct field *field, json_t *value)
{
    json_array_append_new(check->path, step);
    if (!value) {
        const char *more = field->help ? field->help : field->form;
        check->expected = schema_choices(parent, field);
        return refuse(check, "missing_argument", "is required%s%s%s",
                      field->help ? ". "
                      : more      ? ": "
                                  : "",
                      more ? more : "", field->help ? "" : ".");
    }
    json_t *strict = check_value(check, parent, field, value);
    if (strict)
        json_array_remove(check->path, json_array_size(check->path) - 1);
    return strict;
}

static json_t *check_list(struct check *check, const struct field *field, json_t *value)
{
    static const struct field any_list = {BETWEEN(0, LIMIT_LIST_ITEMS)};
    size_t count = json_array_size(value);
    if (!check_bounds(check, field, (double)count, "have", " items"))
        return NULL;
    if (!field->item)
        return json_incref(value);
    if (!check_bounds(check, &any_list, (double)count, "have", " items"))
        return NULL;
    json_auto_t *strict = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(strict, check_inner(check, json_integer((json_int_t)i), NULL,
                                                      field->item, json_array_get(value, i))) < 0)
            return NULL;
    return json_incref(strict);
}

static json_t *check_map(struct check *check, const struct field *field, json_t *value)
{
    json_auto_t *strict = json_object();
    const char *name;
    json_t *item;
    json_object_foreach (value, name, item) {
        if (field->accepts && !field->accepts(name))
            return refuse_value(check, "invalid_format", field->form, value);
        json_t *checked = field->item
                              ? check_inner(check, json_string(name), NULL, field->item, item)
                              : json_incref(item);
        if (json_object_set_new(strict, name, checked) < 0)
            return NULL;
    }
    return json_incref(strict);
}

static json_t *refuse_stray(struct check *check, const struct field *const lists[2],
                            const struct variant *variant, const char *name)
{
    const char *meant = NULL;
    check->expected = json_array();
    for (size_t i = variant != NULL; i < 2; i++) {
        for (const struct field *member = lists[i]; member && member->name; member++) {
            json_array_append_new(check->expected, json_string(member->name));
            meant = strcasecmp(name, member->name) == 0 ? member->name : meant;
        }
    }
    bool is_top = json_array_size(check->path) == 0;
    AUTO_FREE char *names = show_names(check->expected), *where = show_path(check);
    json_array_append_new(check->path, json_string(name));
    refuse(check, "unknown_argument", "must be spelled \"%s\".", meant ? meant : "");
    if (meant)
        return NULL;
    const char *owner = is_top && check->mode != SCHEMA_DOCUMENT ? "This call" : where;
    error_fill(&check->err, check->err.code, "%s does not take %.*s; it takes %s.",
               variant ? variant->name : owner, QUOTED_BYTES, name, names);
    if (variant && !is_top)
        error_fill_prefix(&check->err, "%s", where);
    return NULL;
}

static bool check_member(struct check *check, const struct field *object,
                         const struct field *member, const json_t *value, json_t *strict)
{
    json_t *found = json_object_get(value, member->name);
    bool is_given = found && (!json_is_null(found) || member->type == FIELD_ANY);
    json_auto_t *given = is_given           ? json_incref(found)
                         : member->fallback ? json_parse(member->fallback, strlen(member->fallback))
                                            : NULL;
    const json_t *other = member->instead ? json_object_get(value, member->instead) : NULL;
    if (other && !json_is_null(other)) {
        if (given)
            refuse(check, "invalid_format", "must have %s or %s, not both.", member->name,
                   member->instead);
        return !given;
    }
    return (!given && !member->required) ||
           json_object_set_new(
               strict, member->name,
               check_inner(check, json_string(member->name), object, member, given)) == 0;
}

static json_t *check_object(struct check *check, const struct field *object, json_t *value)
{
    json_auto_t *strict = json_object();
    const struct field *lists[] = {object->common, object->members};
    const struct variant *variant = NULL;
    struct field narrowed[SCHEMA_MOST_MEMBERS];
    if (object->variants) {
        if (!check_member(check, object, object->members, value, strict))
            return NULL;
        variant = variant_named(object->variants, json_get_text(strict, object->members->name, ""));
        variant_narrow(variant, object->members, narrowed);
        lists[1] = narrowed;
    }

    /* A stray comes first: it is often a required member under a wrong name. */
    const char *name;
    json_t *given;
    json_object_foreach (value, name, given) {
        bool known = field_named(json_is_null(given) ? object->members : lists[1], name);
        if (!known && !field_named(object->common, name) && !json_object_get(strict, name))
            return refuse_stray(check, lists, variant, name);
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct field *member = lists[i]; member && member->name; member++)
            if (!check_member(check, object, member, value, strict))
                return NULL;
    return json_incref(strict);
}

static bool has_type(const json_t *value, enum field_type type)
{
    return type == FIELD_TEXT     ? json_is_string(value)
           : type == FIELD_BOOL   ? json_is_boolean(value)
           : type == FIELD_LIST   ? json_is_array(value)
           : type == FIELD_OBJECT ? json_is_object(value)
                                  : json_is_number(value);
}

/* Some clients send every argument as a string. The result is a new reference. */
static json_t *unquote(const struct field *field, json_t *value)
{
    if (field->type == FIELD_TEXT || !json_is_string(value))
        return json_incref(value);
    json_auto_t *parsed = json_parse(json_string_value(value), json_string_length(value));
    if (has_type(parsed, field->type))
        return json_incref(parsed);
    return field->bare_item ? JSON_ARRAY(json_incref(value)) : json_incref(value);
}

static json_t *check_value(struct check *check, const struct field *parent,
                           const struct field *field, json_t *value)
{
    static const char *const forms[] = {
        [FIELD_TEXT] = "a string",   [FIELD_INT] = "a whole number",
        [FIELD_NUMBER] = "a number", [FIELD_BOOL] = "true or false",
        [FIELD_LIST] = "a list",     [FIELD_OBJECT] = "an object",
    };
    if (field->type == FIELD_ANY)
        return json_incref(value);
    json_auto_t *typed = check->mode >= SCHEMA_LENIENT ? unquote(field, value) : json_incref(value);
    if (field->or_text && json_plain_text(typed))
        return json_incref(typed);
    if (!has_type(typed, field->type)) {
        json_auto_t *choices = schema_choices(parent, field);
        const char *form = field->form ? field->form : forms[field->type];
        return choices ? refuse_choice(check, "invalid_type", choices, value)
                       : refuse_value(check, "invalid_type", form, value);
    }
    switch (field->type) {
    case FIELD_TEXT:
        return check_text(check, parent, field, typed);
    case FIELD_BOOL:
        return json_incref(typed);
    case FIELD_LIST:
        return check_list(check, field, typed);
    case FIELD_OBJECT:
        return (field->common || field->members ? check_object : check_map)(check, field, typed);
    default:
        return check_number(check, field, typed);
    }
}

json_t *schema_check(const struct field *field, const json_t *value, enum schema_mode mode,
                     json_t **issue, struct error *err)
{
    json_auto_t *path = JSON_ARRAY(json_string(field->name));
    struct check check = {.mode = mode, .path = path};
    json_t *strict = check_value(&check, NULL, field, (json_t *)value);
    if (!strict && issue)
        *issue = JSON_OBJECT({"path", json_incref(path)}, {"reason", json_string(check.reason)},
                             {"message", json_text(check.err.text)},
                             {"expected", json_incref(check.expected)});
    if (!strict && err)
        *err = check.err;
    json_decref(check.expected);
    return strict;
}
