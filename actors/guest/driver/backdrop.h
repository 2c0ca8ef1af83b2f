/* The desktop behind the apps, in a computer of carrel's: its colour, and whether it is drawn. */
#pragma once

#include "actors/runtime/loop/loop.h"

/* Paints the background, parks the pointer, and calls `on_drawn` once the window manager has drawn
 * its task bar. */
void backdrop_open(loop_fn *on_drawn);

/* True if it was never opened, too: a driver that runs alone takes its display as it finds it. */
bool backdrop_drawn(void);
