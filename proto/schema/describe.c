#include "proto/schema/schema.h"

static const struct {
    const char *name, *least, *most;
} types[] = {
    [FIELD_TEXT] = {"string"},
    [FIELD_INT] = {"integer", "minimum", "maximum"},
    [FIELD_NUMBER] = {"number", "minimum", "maximum"},
    [FIELD_BOOL] = {"boolean"},
    [FIELD_LIST] = {"array", "minItems", "maxItems"},
    [FIELD_OBJECT] = {"object"},
    [FIELD_ANY] = {NULL},
};

json_t *schema_choices(const struct field *object, const struct field *member)
{
    if (!object || !object->variants || member != object->members)
        return member->choices ? json_from_words(member->choices) : NULL;
    json_t *names = json_array();
    for (const struct variant *variant = object->variants; variant->name; variant++)
        if (!variant->driver_only)
            json_array_append_new(names, json_string(variant->name));
    return names;
}

static bool is_offered(const struct field *object, const struct field *member)
{
    for (const struct variant *variant = object->variants; variant && variant->name; variant++)
        if (!variant->driver_only && variant_takes(variant, member->name))
            return true;
    return !object->variants || member->required;
}

static json_t *describe(const struct field *parent, const struct field *field, bool terse);

static void describe_members(json_t *schema, const struct field *object, bool terse)
{
    json_t *properties = json_object();
    json_auto_t *required = json_array();
    const struct field *lists[] = {object->common, object->members};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct field *member = lists[i]; member && member->name; member++) {
            if (lists[i] == object->common || is_offered(object, member))
                JSON_PUT(properties, {member->name, describe(object, member, terse)});
            if (member->required && !member->instead)
                json_array_append_new(required, json_string(member->name));
        }
    }
    JSON_PUT(schema, {"properties", properties},
             {"required", json_array_size(required) > 0 ? json_incref(required) : NULL},
             {"additionalProperties", json_false()});
}

static json_t *describe(const struct field *parent, const struct field *field, bool terse)
{
    json_t *schema =
        JSON_OBJECT({"type", json_string(types[field->or_text ? FIELD_TEXT : field->type].name)},
                    {"description",
                     terse || (field->terse && !field->members) ? NULL : json_string(field->help)},
                    {"enum", field->open_choices ? NULL : schema_choices(parent, field)});
    if (field->bounded && types[field->type].least)
        JSON_PUT(schema, {types[field->type].least, json_number(field->least)},
                 {types[field->type].most, field->most > 0 ? json_number(field->most) : NULL});
    if (field->type == FIELD_LIST && field->item)
        JSON_PUT(schema, {"items", describe(NULL, field->item, terse)});
    if (field->common || field->members)
        describe_members(schema, field, terse || field->terse);
    return schema;
}

json_t *schema_describe(const struct field *field)
{
    return describe(NULL, field, false);
}
