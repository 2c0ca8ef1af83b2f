/* Reads the text that an app copies, and offers it in the app's place once the app has gone. */
#pragma once

void clipboard_keeper_open(void);

/* Empties the clipboard, whoever owns it. Does nothing unless the keeper is open. */
void clipboard_keeper_clear(void);
