/* The provider that runs the guest in a container, on an engine that may be on another machine. */
#pragma once

#include "actors/helper/provider.h"

extern const struct provider docker_provider;
