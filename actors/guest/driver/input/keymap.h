/* Which key gives a keysym. X sends keys, not characters, so those that the layout lacks are bound
 * to spare keys, a batch at a time. */
#pragma once

#include "actors/guest/x11/x11.h"

/* The most that one keymap_bind() can bind. */
#define SPARE_KEYS 61

struct key {
    xcb_keycode_t code; /* 0 if no key gives the keysym */
    bool shifted;
    bool spare; /* the app must have handled it before the next keymap_bind() */
};

/* Anyone may change the server's map, so read it again for each call. */
bool keymap_read(struct error *err);

struct key keymap_find(uint32_t keysym);

/* Binds as many as fit, from the first on, in one request. None may be on an ordinary key, and
 * none twice in the list. Keys that are held keep their meaning. */
void keymap_bind(const uint32_t *keysyms, size_t count);

/* Chromium hears of no keymap_bind(), and would tell its page of the keys' old meanings. It reads
 * the map again only for another keyboard, so keymap_announce() changes keyboards and back. */
bool keymap_is_stale_in(xcb_window_t window);
void keymap_announce(void);

/* Gives the spare keys the meanings that they had at first. */
void keymap_restore(void);
