#include "actors/guest/driver/input/keypad.h"

#include "actors/guest/driver/input/devices.h"
#include "actors/guest/driver/input/keysyms.h"

void keypad_prepare(uint32_t keysym, struct key *key)
{
    bool is_number =
        (keysym >= XKB_KEY_KP_0 && keysym <= XKB_KEY_KP_9) || keysym == XKB_KEY_KP_Decimal;
    bool is_motion = keysym >= XKB_KEY_KP_Home && keysym <= XKB_KEY_KP_Delete;
    if (key->spare || !(is_number || is_motion))
        return;
    key->shifted = false;
    xcb_keycode_t lock = keymap_find(XKB_KEY_Num_Lock).code;
    if (lock && devices_state().num_lock != is_number) {
        devices_key(lock, true);
        devices_key(lock, false);
    }
}
