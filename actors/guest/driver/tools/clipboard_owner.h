/* X keeps no clipboard: its owner gives the text to each app that pastes. This is such an owner. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <xcb/xcb.h>

/* The text must fit in one request to the X server. It lasts until an app copies, or this drops it.
 */
void clipboard_owner_take(const char *text);
bool clipboard_owner_was_taken(void);
bool clipboard_owner_is(xcb_window_t window);
void clipboard_owner_drop(void);

/* Tells an app that asked for any selection where its answer is: XCB_NONE if there is none. */
void clipboard_owner_answer(const xcb_selection_request_event_t *asked, xcb_atom_t property);

/* How long ago an app last asked for the text, or about it. INT64_MAX if none has. */
int64_t clipboard_owner_quiet_ms(void);
