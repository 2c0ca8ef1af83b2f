#include "actors/guest/driver/tools/held.h"

#include "actors/guest/driver/input/keymap.h"
#include "actors/guest/driver/input/keysyms.h"
#include "proto/text.h"

static const struct {
    const char *name;
    enum button button;
} buttons[] = {
    {"left", BUTTON_LEFT}, {"right", BUTTON_RIGHT},     {"middle", BUTTON_MIDDLE},
    {"back", BUTTON_BACK}, {"forward", BUTTON_FORWARD},
};

static json_t *key_names[KEYCODE_COUNT];

enum button held_button_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(buttons); i++)
        if (text_is(name, buttons[i].name))
            return buttons[i].button;
    return BUTTON_LEFT;
}

static void name_key(json_t *name)
{
    uint32_t keysym = 0;
    xcb_keycode_t code = keysym_of_key(name, &keysym, NULL) ? keymap_find(keysym).code : 0;
    json_decref(key_names[code]);
    key_names[code] = json_incref(name);
}

void held_name_keys(const json_t *keys)
{
    if (!keys)
        return;
    json_auto_t *shift = json_string("Shift"); /* a capital holds it without naming it */
    name_key(shift);
    for (size_t i = 0; i < json_array_size(keys); i++)
        name_key(json_array_get(keys, i));
}

bool held_anything(void)
{
    return devices_any_key_is_down() || devices_any_button_is_down();
}

/* Modifiers come first, as in a chord. */
static void list_keys(json_t *list, bool modifiers)
{
    for (int code = 0; code < KEYCODE_COUNT; code++) {
        uint32_t keysym = 0;
        if (key_names[code] && devices_key_is_down((xcb_keycode_t)code) &&
            keysym_of_key(key_names[code], &keysym, NULL) &&
            keysym_is_modifier(keysym) == modifiers)
            json_array_append(list, key_names[code]);
    }
}

json_t *held_describe(void)
{
    json_t *keys = json_array(), *down = json_array();
    list_keys(keys, true);
    list_keys(keys, false);
    for (size_t i = 0; i < COUNT_OF(buttons); i++)
        if (devices_button_is_down(buttons[i].button))
            json_array_append_new(down, json_string(buttons[i].name));
    return JSON_OBJECT({"keys", keys}, {"buttons", down});
}
