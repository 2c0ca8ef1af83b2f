/* Menus, and other windows that bypass the window manager. */
#pragma once

#include "actors/guest/x11/x11.h"

/* The pop-up that this event shows, or XCB_NONE. */
xcb_window_t popup_shown_by(const xcb_generic_event_t *event);

/* Whether one has appeared since the last mark, and is still there. */
void popup_mark(void);
bool popup_is_new(void);
