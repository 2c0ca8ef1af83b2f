#include "proto/actions.h"

#include "proto/text.h"

#define POINT "frame_id space norm_scale "
#define SETTLE "settle settle_ms "

const struct variant actions[] = {
    {"screenshot", "", "region format quality " POINT SETTLE, "computer_screenshot"},
    {"click", "", "x y button count modifiers screenshot " POINT SETTLE, "computer_click"},
    {"drag", "path ", "button duration_ms modifiers screenshot " POINT SETTLE, "computer_drag"},
    {"scroll", "direction ", "x y amount modifiers screenshot " POINT SETTLE, "computer_scroll"},
    {"type", "text ", "screenshot " SETTLE, "computer_type"},
    {"key", "keys ", "repeat screenshot " SETTLE, "computer_key"},
    {"wait", "", "ms screenshot " SETTLE, "computer_wait"},
    {"reset", "", "screenshot " SETTLE, "data/reset"},
    {"move", "x y ", "screenshot " POINT SETTLE, "computer_pointer_move"},
    {"launch", "", "app screenshot " SETTLE, "computer-app/launch"},
    {0},
};

const struct variant *variant_named(const struct variant *list, const char *name)
{
    for (; list->name; list++)
        if (text_is(name, list->name))
            return list;
    return NULL;
}

static bool is_listed(const char *list, const char *member)
{
    size_t size = strlen(member);
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        if ((size_t)(end - list) == size && memcmp(list, member, size) == 0)
            return true;
    return false;
}

bool variant_takes(const struct variant *variant, const char *member)
{
    return is_listed(variant->required, member) || is_listed(variant->optional, member);
}
