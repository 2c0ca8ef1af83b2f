/* `look`: the screen for a person who watches. It makes no frame, so the agent's points keep their
 * meaning. */
#pragma once

#include "actors/guest/protocol/extension.h"

extern const struct extension look_extension;
