/* X keeps no clipboard: its owner gives the text to each app that pastes. This is such an owner. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The text must fit in one request to the X server. It lasts until an app copies, or this drops it.
 */
void clipboard_owner_take(const char *text);
bool clipboard_owner_was_taken(void);
void clipboard_owner_drop(void);

/* How long ago an app last asked for the text, or about it. INT64_MAX if none has. */
int64_t clipboard_owner_quiet_ms(void);
