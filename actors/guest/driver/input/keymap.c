#include "actors/guest/driver/input/keymap.h"

#include <assert.h>

#include <xcb/xtest.h>

#include "actors/guest/driver/input/devices.h"
#include "actors/guest/driver/input/keysyms.h"
#include "actors/guest/x11/window.h"

#define LEVELS 2 /* plain and shifted */

#define XVFB_KEYBOARD 7      /* its number as an XInput device */
#define DEVICE_KEY_RELEASE 2 /* among XInput's events */
#define UNUSED_KEY 8

/* Some apps go by a key's place, or by what it meant when they started. So characters get only
 * keys that mean nothing to a browser or a game: not Search, Back or Close. */
static const xcb_keycode_t character_keys[] = {
    147, 149, 153, 154, 155, 156, 157, 159, 161, 162, 165, 168, 177, 178, 183, 184, 185,
    186, 210, 211, 213, 217, 219, 220, 221, 222, 224, 226, 227, 228, 229, 230, 234, 235,
    239, 240, 241, 243, 244, 245, 247, 248, 249, 250, 251, 252, 253, 254, 255};

/* For the same reason, named keys never share a key with characters. These are F13 to F24's. */
static const xcb_keycode_t function_keys[] = {191, 192, 193, 194, 195, 196,
                                              197, 198, 199, 200, 201, 202};

#define FIRST_SPARE 147
static_assert(COUNT_OF(character_keys) + COUNT_OF(function_keys) == SPARE_KEYS, "SPARE_KEYS");

static struct pool {
    const xcb_keycode_t *codes;
    size_t count, next; /* they are used in turn, so that recent bindings last */
} for_characters = {character_keys, COUNT_OF(character_keys)},
  for_names = {function_keys, COUNT_OF(function_keys)};

static struct {
    int first, end;
    bool announced;
    uint32_t keysyms[KEYCODE_COUNT][LEVELS];
    xcb_get_keyboard_mapping_reply_t *original; /* from FIRST_SPARE on, once a key has been bound */
} map;

static bool is_spare(int code)
{
    return memchr(character_keys, code, sizeof(character_keys)) ||
           memchr(function_keys, code, sizeof(function_keys));
}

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
    AUTO_FREE xcb_get_keyboard_mapping_reply_t *reply = read_from(map.first);
    if (!reply || reply->keysyms_per_keycode < LEVELS || map.first > FIRST_SPARE ||
        map.end != KEYCODE_COUNT)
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
                return (struct key){(xcb_keycode_t)code, level > 0, is_spare(code)};
    return (struct key){0};
}

/* X keeps these ranges for function keys and modifiers, and for vendors' keys. */
static bool is_named(uint32_t keysym)
{
    return (keysym >= 0xfd00 && keysym <= 0xffff) || keysym >= 0x10000000;
}

/* The next spare key for that keysym that is not taken, or 0. */
static int take_spare(uint32_t keysym, bool *taken)
{
    struct pool *pool = is_named(keysym) ? &for_names : &for_characters;
    if (keysym >= XKB_KEY_F13 && keysym <= XKB_KEY_F24)
        pool->next = keysym - XKB_KEY_F13;
    for (size_t tries = 0; tries < pool->count; tries++) {
        xcb_keycode_t code = pool->codes[pool->next];
        pool->next = (pool->next + 1) % pool->count;
        if (!taken[code] && !devices_key_is_down(code)) {
            taken[code] = true;
            return code;
        }
    }
    return 0;
}

/* Or keys that are bound already, and needed only later, could crowd out the first. */
static size_t count_fitting(const uint32_t *keysyms, size_t count)
{
    size_t named = 0;
    for (size_t i = 0; i < count; i++) {
        named += is_named(keysyms[i]);
        if (named > for_names.count || i + 1 - named > for_characters.count)
            return i;
    }
    return count;
}

void keymap_bind(const uint32_t *keysyms, size_t count)
{
    if (!map.original)
        map.original = read_from(FIRST_SPARE);
    count = count_fitting(keysyms, count);
    bool taken[KEYCODE_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        taken[keymap_find(keysyms[i]).code] = true;
    for (size_t i = 0; i < count; i++) {
        int code = keymap_find(keysyms[i]).code ? 0 : take_spare(keysyms[i], taken);
        /* On both levels, or X would take a capital for the shifted form of its small letter. */
        for (int level = 0; code && level < LEVELS; level++)
            map.keysyms[code][level] = keysyms[i];
    }
    map.announced = false;
    xcb_change_keyboard_mapping(x11(), KEYCODE_COUNT - FIRST_SPARE, FIRST_SPARE, LEVELS,
                                map.keysyms[FIRST_SPARE]);
}

bool keymap_is_stale_in(xcb_window_t window)
{
    return !map.announced && window_is_chromium(window);
}

/* The server passes on no release of a key that is up, but notes which keyboard it came from. */
void keymap_announce(void)
{
    static const char name[] = "XInputExtension";
    AUTO_FREE xcb_query_extension_reply_t *input =
        X11_REPLY(xcb_query_extension(x11(), sizeof(name) - 1, name));
    map.announced = true;
    if (!input || !input->present)
        return;
    xcb_test_fake_input(x11(), input->first_event + DEVICE_KEY_RELEASE, UNUSED_KEY,
                        XCB_CURRENT_TIME, XCB_NONE, 0, 0, XVFB_KEYBOARD);
    xcb_test_fake_input(x11(), XCB_KEY_RELEASE, UNUSED_KEY, XCB_CURRENT_TIME, XCB_NONE, 0, 0, 0);
}

void keymap_restore(void)
{
    AUTO_FREE xcb_get_keyboard_mapping_reply_t *original = TAKE(map.original);
    if (original)
        xcb_change_keyboard_mapping(x11(), KEYCODE_COUNT - FIRST_SPARE, FIRST_SPARE,
                                    original->keysyms_per_keycode,
                                    xcb_get_keyboard_mapping_keysyms(original));
}
