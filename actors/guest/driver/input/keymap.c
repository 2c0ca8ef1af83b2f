#include "actors/guest/driver/input/keymap.h"

#include "actors/guest/driver/input/devices.h"

#define LEVELS 2 /* plain and shifted */

static struct {
    int first, first_spare, end;
    uint32_t keysyms[KEYCODE_COUNT][LEVELS];
    int next_spare; /* they are used in turn, so that recent bindings last */
    xcb_get_keyboard_mapping_reply_t *original; /* of the spare keys, once one has been bound */
} map;

static xcb_get_keyboard_mapping_reply_t *read_from(int first)
{
    return X11_REPLY(
        xcb_get_keyboard_mapping(x11(), (xcb_keycode_t)first, (uint8_t)(map.end - first)));
}

bool keymap_read(struct error *err)
{
    const xcb_setup_t *setup = xcb_get_setup(x11());
    map.first = setup->min_keycode;
    map.end = setup->max_keycode + 1;
    map.first_spare = map.end - SPARE_KEYS;
    AUTO_FREE xcb_get_keyboard_mapping_reply_t *reply = read_from(map.first);
    if (!reply || reply->keysyms_per_keycode < LEVELS || map.first_spare < map.first)
        return error_set(err, ERROR_DEVICE_UNAVAILABLE, "the X server gave no usable keyboard map");
    const xcb_keysym_t *row = xcb_get_keyboard_mapping_keysyms(reply);
    for (int code = map.first; code < map.end; code++, row += reply->keysyms_per_keycode)
        memcpy(map.keysyms[code], row, sizeof(map.keysyms[code]));
    return true;
}

/* The lowest keycode is the main block's key, which apps know best. For `<` it also avoids the
 * extra key of European keyboards, which a held Shift would turn into `>`. */
struct key keymap_find(uint32_t keysym)
{
    for (int code = map.first; code < map.end; code++)
        for (int level = 0; level < LEVELS; level++)
            if (map.keysyms[code][level] == keysym)
                return (struct key){(xcb_keycode_t)code, level > 0, code >= map.first_spare};
    return (struct key){0};
}

/* The next spare key that is not taken, or 0. */
static int take_spare(bool *taken)
{
    for (int tries = 0; tries < SPARE_KEYS; tries++) {
        int code = map.first_spare + map.next_spare;
        map.next_spare = (map.next_spare + 1) % SPARE_KEYS;
        if (!taken[code] && !devices_key_is_down((xcb_keycode_t)code)) {
            taken[code] = true;
            return code;
        }
    }
    return 0;
}

void keymap_bind(const uint32_t *keysyms, size_t count)
{
    if (!map.original)
        map.original = read_from(map.first_spare);
    bool taken[KEYCODE_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        taken[keymap_find(keysyms[i]).code] = true;
    for (size_t i = 0; i < count; i++) {
        int code = keymap_find(keysyms[i]).code ? 0 : take_spare(taken);
        /* On both levels, or X would take a capital for the shifted form of its small letter. */
        for (int level = 0; code && level < LEVELS; level++)
            map.keysyms[code][level] = keysyms[i];
    }
    xcb_change_keyboard_mapping(x11(), SPARE_KEYS, (xcb_keycode_t)map.first_spare, LEVELS,
                                map.keysyms[map.first_spare]);
}

void keymap_restore(void)
{
    AUTO_FREE xcb_get_keyboard_mapping_reply_t *original = TAKE(map.original);
    if (original)
        xcb_change_keyboard_mapping(x11(), SPARE_KEYS, (xcb_keycode_t)map.first_spare,
                                    original->keysyms_per_keycode,
                                    xcb_get_keyboard_mapping_keysyms(original));
}
