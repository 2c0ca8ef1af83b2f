/* The process's copy of the screen, of which only the rows that were drawn on are read again. */
#pragma once

#include "actors/guest/record/planes.h"
#include "actors/runtime/loop/loop.h"
#include "proto/error.h"

/* Connects to $DISPLAY. `on_change` is called at the first drawing after each shot. */
bool camera_open(bool with_cursor, loop_fn *on_change, void *arg, struct error *err);

/* Brings the copy up to date, and gives the rows that may differ. The canvas is lent until the next
 * shot, and its size follows the screen's. NULL on failure. */
const struct canvas *camera_shoot(struct rows *changed, struct error *err);
