/* Reads the text that an app copies, and offers it in the app's place once the app has gone. */
#pragma once

#include <stdbool.h>
#include <xcb/xcb.h>

void clipboard_keeper_open(void);

/* Whether the event says that the clipboard's owner has gone. */
bool clipboard_keeper_tells_loss(const xcb_generic_event_t *event);

/* Empties the clipboard, whoever owns it. Does nothing unless the keeper is open. */
void clipboard_keeper_clear(void);
