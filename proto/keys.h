/* From the ways that models spell keys to the names that a driver takes. */
#pragma once

#include "proto/json.h"

/* A new list of one or more chords, each a list of keys: ["ctrl+s Return"] gives
 * [["Control", "s"], ["Enter"]]. Unknown names are kept. */
json_t *keys_translate(const json_t *spellings);

/* Whether that name, from keys_translate(), is of a keypad or right-hand key. */
bool keys_is_placed(const char *name);
