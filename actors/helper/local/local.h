/* The local provider: namespaces over overlay layers, with no daemon and no root. */
#pragma once

#include "actors/helper/provider.h"

extern const struct provider local_provider;
