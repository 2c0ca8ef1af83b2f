/* X keeps no clipboard: its owner gives the text to each app that pastes. This is such an owner. */
#pragma once

#include <stdbool.h>

/* The text must fit in one request to the X server. It lasts until an app copies, or this drops it.
 */
void clipboard_owner_take(const char *text);
bool clipboard_owner_was_taken(void);
void clipboard_owner_drop(void);
