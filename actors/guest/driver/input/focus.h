/* Mends the focus. Java's and Wine's windows take it themselves, when they are offered it. After
 * one of their dialogs IceWM 3.3 leaves it on a hidden window of its own, where keys are lost. */
#pragma once

#include "actors/guest/x11/x11.h"

/* The window that should be offered the focus because none has it, or XCB_NONE. */
xcb_window_t focus_heir(void);

/* The window has the focus once its app has handled this. */
void focus_offer(xcb_window_t window);

/* Whether keys go to Java's AWT, on which Swing is built. */
bool focus_is_in_java(void);
