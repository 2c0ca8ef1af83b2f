#include "proto/schema/schema.h"

#include "proto/text.h"

const struct field *field_named(const struct field *list, const char *name)
{
    for (; list && list->name; list++)
        if (text_is(name, list->name))
            return list;
    return NULL;
}

const struct variant *variant_named(const struct variant *list, const char *name)
{
    for (; list && list->name; list++)
        if (text_is(name, list->name) && !list->driver_only)
            return list;
    return NULL;
}

static void add_names(struct words *names, const char *list)
{
    for (const char *end; list && (end = strchr(list, ' ')); list = end + 1)
        words_format(names, "%.*s", (int)(end - list), list);
}

void variant_list_members(const struct variant *variant, struct words *names)
{
    add_names(names, variant->required);
    add_names(names, variant->optional);
    add_names(names, variant->shared);
}

bool variant_takes(const struct variant *variant, const char *member)
{
    AUTO_WORDS struct words names = {0};
    variant_list_members(variant, &names);
    return words_contain(&names, member);
}

void variant_narrow(const struct variant *variant, const struct field *members, struct field *out)
{
    AUTO_WORDS struct words names = {0}, required = {0};
    variant_list_members(variant, &names);
    add_names(&required, variant->required);
    for (size_t i = 0; i < names.count; i++) {
        const struct field *own = field_named(variant->own, names.items[i]);
        *out = own ? *own : *field_named(members, names.items[i]);
        out++->required = i < required.count;
    }
    *out = (struct field){0};
}

void variant_narrow_for_driver(const struct variant *variant, const struct field *members,
                               struct field *out)
{
    variant_narrow(variant, members, out);
    for (const struct field *member = variant->in_driver; member && member->name; member++) {
        struct field *place = out;
        while (place->name && !text_is(place->name, member->name))
            place++;
        if (!place->name)
            place[1] = (struct field){0};
        *place = *member;
    }
}

unsigned fields_need(const struct field *members, const json_t *object)
{
    unsigned needs = 0;
    for (; members && members->name; members++) {
        const json_t *value = json_object_get(object, members->name);
        bool is_empty = json_is_false(value) || (json_is_array(value) && !json_array_size(value));
        if (value && !is_empty)
            needs |= members->needs | fields_need(members->members, value);
    }
    return needs;
}
