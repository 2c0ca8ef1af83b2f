/* The XTEST keyboard and pointer, and what is held down on them. Requests are only queued. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "actors/guest/x11/x11.h"

#define KEYCODE_COUNT 256

/* X's own numbers. */
enum button {
    BUTTON_LEFT = 1,
    BUTTON_MIDDLE,
    BUTTON_RIGHT,
    BUTTON_WHEEL_UP,
    BUTTON_WHEEL_DOWN,
    BUTTON_WHEEL_LEFT,
    BUTTON_WHEEL_RIGHT,
    BUTTON_BACK,
    BUTTON_FORWARD,
    BUTTON_END
};

static inline bool button_is_wheel(enum button button)
{
    return button >= BUTTON_WHEEL_UP && button <= BUTTON_WHEEL_RIGHT;
}

/* Whether input can be sent. Nothing else here may be called unless it can. */
bool devices_check(struct error *err);

void devices_move(struct point point);

/* Releasing what is not down sends nothing. */
void devices_button(enum button button, bool down);
void devices_key(xcb_keycode_t code, bool down);

/* The key does not repeat, however long it stays down. */
void devices_press_once(xcb_keycode_t code);

bool devices_button_is_down(enum button button);
bool devices_any_button_is_down(void);
bool devices_key_is_down(xcb_keycode_t code);
bool devices_any_key_is_down(void);

/* Has a key that is down released after that time, unless that happens sooner. */
void devices_release_later(xcb_keycode_t code, int64_t delay_ms);

void devices_release_keys(void);

/* Releases every key and button, those that an earlier driver left down included. */
void devices_release_all(void);

/* The server's view. While a window manager has the pointer frozen, it lags behind what was sent.
 */
struct device_state {
    struct point pointer;
    bool caps_lock, num_lock;
    bool release_pending; /* it shows a button down that is not held here */
};
struct device_state devices_state(void);
