/* The keypad's keys have two meanings, between which Num Lock chooses, not Shift. */
#pragma once

#include "actors/guest/driver/input/keymap.h"

/* For such a key, sets Num Lock as the keysym needs, and has the key pressed without Shift. Num
 * Lock stays so, since the key may be held. */
void keypad_prepare(uint32_t keysym, struct key *key);
