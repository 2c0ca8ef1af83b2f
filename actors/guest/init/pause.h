/* Stopping the user's processes while files are read. It is init's job, since init cannot be
 * killed: whatever becomes of the program that asked, the pause ends. */
#pragma once

#include "actors/guest/init/program.h"

/* Begins a pause, or makes it last longer. Gives whether there already was one. */
bool pause_hold(const struct program *asker);

/* Ends the pause, if that program began it. */
void pause_end(const struct program *asker);
void pause_end_any(void);
