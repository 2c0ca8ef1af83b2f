/* `weigh`: about how large a JPEG of the screen would be, for a tenth of the cost of making it. */
#pragma once

#include "actors/guest/protocol/extension.h"

extern const struct extension weigh_extension;
