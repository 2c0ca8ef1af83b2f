/* What the helper tells people on stderr: plain lines, or one bar that is redrawn. Names and
 * lines come from bundles and packages, so control characters are spelt out. */
#pragma once

#include "proto/memory.h"

/* Draws a bar from now on, if stderr is a terminal. Tools' own lines are then left out. */
void progress_use_bar(void);

/* Begins a new phase, such as "Downloading mousepad". */
void progress_phase(const char *format, ...) PRINTF(1, 2);
void progress_percent(int percent, const char *detail);

/* A line that a tool printed. */
void progress_line(const char *line);

/* Ends the last phase, before other output. */
void progress_end(bool succeeded);
