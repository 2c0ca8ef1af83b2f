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
        *out = *field_named(members, names.items[i]);
        out++->required = i < required.count;
    }
    *out = (struct field){0};
}
