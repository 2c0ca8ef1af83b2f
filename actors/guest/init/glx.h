/* GLX doubles the X server's memory and slows its start, so it is on only where it may be used. */
#pragma once

#include "proto/json.h"

/* Whether an app names an OpenGL library among its packages, or an installed package other than
 * the X server's own depends on one. */
bool glx_needed(const json_t *apps);
