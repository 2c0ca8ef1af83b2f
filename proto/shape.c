#include "proto/shape.h"

#include <ctype.h>
#include <strings.h>

#include "proto/path.h"
#include "proto/text.h"

#define SHOWN_BYTES 80

static json_t *refuse(const struct shape *shape, const json_t *value, const char *where,
                      struct error *err)
{
    AUTO_FREE char *shown = json_show(value);
    size_t size = utf8_prefix(shown, strlen(shown), SHOWN_BYTES);
    error_fill(err, ERROR_INVALID_REQUEST, "%s is %.*s%s. It must be %s.", *where ? where : "it",
               (int)size, shown, shown[size] ? "..." : "", shape->wanted);
    return NULL;
}

static json_t *read_text(const struct shape *shape, const json_t *value)
{
    const char *given = json_plain_text(value);
    if (!given)
        return NULL;
    AUTO_FREE char *text = shape->kind == SHAPE_PATH ? path_clean(given) : xstrdup(given);
    if (!text)
        return NULL;
    for (char *at = text; shape->kind == SHAPE_WORD && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (shape->valid && !shape->valid(text))
        return NULL;
    return json_string(shape->kind == SHAPE_PATH && !*text ? "." : text);
}

static json_t *read_number(const struct shape *shape, const json_t *value)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number < shape->least || number > shape->most)
        return NULL;
    if (number == (int)number)
        return json_integer((int)number);
    return shape->kind == SHAPE_NUMBER ? json_real(number) : NULL;
}

static json_t *read_list(const struct shape *shape, const json_t *value, const char *where,
                         struct error *err)
{
    size_t count = json_array_size(value);
    if (!json_is_array(value) || count < (size_t)shape->least)
        return refuse(shape, value, where, err);
    if (count > (size_t)shape->most) {
        error_fill(err, ERROR_INVALID_REQUEST, "%s has %zu items, over the limit of %d.", where,
                   count, shape->most);
        return NULL;
    }
    json_auto_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *place = xformat("%s[%zu]", where, i);
        if (json_array_append_new(
                list, shape_read(shape->item, json_array_get(value, i), place, err)) < 0)
            return NULL;
    }
    return json_incref(list);
}

static char *member_place(const char *where, const char *name)
{
    return xformat("%s%s%s", where, *where ? "." : "", name);
}

static json_t *read_map(const struct shape *shape, const json_t *value, const char *where,
                        struct error *err)
{
    json_auto_t *map = json_object();
    const char *name;
    json_t *item;
    json_object_foreach ((json_t *)value, name, item) {
        if (!shape->valid(name))
            return refuse(shape, value, where, err);
        AUTO_FREE char *place = member_place(where, name);
        if (json_object_set_new(map, name, shape_read(shape->item, item, place, err)) < 0)
            return NULL;
    }
    return json_incref(map);
}

static bool check_name(const struct shape *shape, const char *name, const char *where,
                       struct error *err)
{
    AUTO_WORDS struct words known = {0};
    AUTO_FREE char *place = member_place(where, name);
    for (const struct shape_member *member = shape->members; member->name; member++) {
        if (text_is(name, member->name))
            return true;
        if (strcasecmp(name, member->name) == 0)
            return error_set(err, ERROR_INVALID_REQUEST, "%s must be spelled \"%s\".", place,
                             member->name);
        words_add(&known, member->name);
    }
    AUTO_FREE char *names = words_join(words_list(&known), ", ");
    return error_set(err, ERROR_INVALID_REQUEST, "\"%.200s\" is unknown. The members here are: %s.",
                     place, names);
}

static bool read_member(const struct shape_member *member, const json_t *from, json_t *to,
                        const char *where, struct error *err)
{
    AUTO_FREE char *place = member_place(where, member->name);
    json_auto_t *fallback = NULL;
    const json_t *value = json_object_get(from, member->name);
    if (!value || json_is_null(value)) {
        if (member->required)
            return error_set(err, ERROR_INVALID_REQUEST, "%s is missing. It must be %s.", place,
                             member->shape->wanted);
        if (!member->fallback)
            return true;
        fallback = json_parse(member->fallback, strlen(member->fallback));
        value = fallback;
    }
    return json_object_set_new(to, member->name, shape_read(member->shape, value, place, err)) == 0;
}

static json_t *read_object(const struct shape *shape, const json_t *value, const char *where,
                           struct error *err)
{
    const char *name;
    json_t *item;
    json_object_foreach ((json_t *)value, name, item)
        if (!check_name(shape, name, where, err))
            return NULL;
    json_auto_t *object = json_object();
    for (const struct shape_member *member = shape->members; member->name; member++)
        if (!read_member(member, value, object, where, err))
            return NULL;
    return json_incref(object);
}

json_t *shape_read(const struct shape *shape, const json_t *value, const char *where,
                   struct error *err)
{
    json_t *result = NULL;
    switch (shape->kind) {
    case SHAPE_TEXT:
    case SHAPE_WORD:
    case SHAPE_PATH:
        result = read_text(shape, value);
        break;
    case SHAPE_FLAG:
        result = json_is_boolean(value) ? json_boolean(json_is_true(value)) : NULL;
        break;
    case SHAPE_WHOLE:
    case SHAPE_NUMBER:
        result = read_number(shape, value);
        break;
    case SHAPE_LIST:
        return read_list(shape, value, where, err);
    case SHAPE_MAP:
    case SHAPE_OBJECT:
        if (json_is_object(value))
            return (shape->kind == SHAPE_MAP ? read_map : read_object)(shape, value, where, err);
        break;
    }
    return result ? result : refuse(shape, value, where, err);
}
