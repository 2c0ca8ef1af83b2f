#include "actors/guest/driver/input/devices.h"

#include <xcb/xtest.h>

#define NEVER INT64_MAX

static bool buttons_down[BUTTON_END];
static int64_t keys_down_until_ms[KEYCODE_COUNT]; /* 0 for a key that is up */
static struct timer next_release;

bool devices_check(struct error *err)
{
    return x11_open(err) &&
           (x11_has_extension(&xcb_test_id) ||
            error_set(err, ERROR_UNSUPPORTED, "the X server lacks XTEST, so it takes no input"));
}

static void send_event(uint8_t type, uint8_t detail, struct point point)
{
    xcb_test_fake_input(x11(), type, detail, XCB_CURRENT_TIME, x11_root(), (int16_t)point.x,
                        (int16_t)point.y, 0);
}

void devices_move(struct point point)
{
    send_event(XCB_MOTION_NOTIFY, 0, point);
}

void devices_button(enum button button, bool down)
{
    if (down || buttons_down[button])
        send_event(down ? XCB_BUTTON_PRESS : XCB_BUTTON_RELEASE, button, (struct point){0});
    buttons_down[button] = down;
}

void devices_key(xcb_keycode_t code, bool down)
{
    if (down || devices_key_is_down(code))
        send_event(down ? XCB_KEY_PRESS : XCB_KEY_RELEASE, code, (struct point){0});
    keys_down_until_ms[code] = down ? NEVER : 0;
}

static void set_repeating(uint32_t mode)
{
    xcb_change_keyboard_control(x11(), XCB_KB_AUTO_REPEAT_MODE, &mode);
}

/* The server decides at the press whether a key will repeat. */
void devices_press_once(xcb_keycode_t code)
{
    AUTO_FREE xcb_get_keyboard_control_reply_t *before = X11_REPLY(xcb_get_keyboard_control(x11()));
    set_repeating(XCB_AUTO_REPEAT_MODE_OFF);
    devices_key(code, true);
    set_repeating(before ? before->global_auto_repeat : XCB_AUTO_REPEAT_MODE_ON);
}

bool devices_button_is_down(enum button button)
{
    return buttons_down[button];
}

bool devices_any_button_is_down(void)
{
    return memchr(buttons_down, true, sizeof(buttons_down)) != NULL;
}

bool devices_key_is_down(xcb_keycode_t code)
{
    return keys_down_until_ms[code] != 0;
}

bool devices_any_key_is_down(void)
{
    for (int code = 0; code < KEYCODE_COUNT; code++)
        if (devices_key_is_down((xcb_keycode_t)code))
            return true;
    return false;
}

static void release_overdue(UNUSED void *arg)
{
    int64_t now_ms = loop_now_ms(), next_ms = NEVER;
    for (int code = 0; code < KEYCODE_COUNT; code++) {
        if (keys_down_until_ms[code] <= now_ms)
            devices_key((xcb_keycode_t)code, false);
        else
            next_ms = MIN(next_ms, keys_down_until_ms[code]);
    }
    if (next_ms != NEVER)
        timer_start(&next_release, next_ms - now_ms, release_overdue, NULL);
}

void devices_release_later(xcb_keycode_t code, int64_t delay_ms)
{
    keys_down_until_ms[code] = loop_now_ms() + delay_ms;
    timer_start(&next_release, 0, release_overdue, NULL);
}

void devices_release_keys(void)
{
    for (int code = 0; code < KEYCODE_COUNT; code++)
        devices_key((xcb_keycode_t)code, false);
}

/* The server drops the release of a button that is up, so there is no need to ask about those. */
void devices_release_all(void)
{
    for (enum button button = BUTTON_LEFT; button < BUTTON_END; button++) {
        buttons_down[button] = true;
        devices_button(button, false);
    }
    AUTO_FREE xcb_query_keymap_reply_t *down = X11_REPLY(xcb_query_keymap(x11()));
    for (int code = 0; down && code < KEYCODE_COUNT; code++)
        if (down->keys[code / 8] >> code % 8 & 1)
            keys_down_until_ms[code] = NEVER;
    devices_release_keys();
}

struct device_state devices_state(void)
{
    AUTO_FREE xcb_query_pointer_reply_t *reply = X11_REPLY(xcb_query_pointer(x11(), x11_root()));
    if (!reply)
        return (struct device_state){0};
    struct device_state state = {{reply->root_x, reply->root_y},
                                 reply->mask & XCB_MOD_MASK_LOCK,
                                 reply->mask & XCB_MOD_MASK_2};
    for (enum button button = BUTTON_LEFT; button <= BUTTON_WHEEL_DOWN; button++)
        if (reply->mask & XCB_BUTTON_MASK_1 << (button - BUTTON_LEFT) && !buttons_down[button])
            state.release_pending = true;
    return state;
}
