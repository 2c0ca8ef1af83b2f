/* From the protocol's key names, and from characters, to X keysyms. */
#pragma once

#include <xkbcommon/xkbcommon-keysyms.h>

#include "proto/json.h"

/* Newline is Enter and tab is Tab. 0 for any other control character. */
uint32_t keysym_of_character(uint32_t code_point);

/* A key is one character, or a W3C name or keypad or right-hand code in any letter case. Aliases
 * are refused. */
bool keysym_of_key(const json_t *key, uint32_t *keysym, struct error *err);

bool keysym_is_modifier(uint32_t keysym);
bool keysym_is_alt(uint32_t keysym);
bool keysym_is_enter(uint32_t keysym);

/* Control, Alt, or a function key. */
bool keysym_makes_shortcut(uint32_t keysym);
