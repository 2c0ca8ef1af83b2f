/* A request, rendered again: as a bundle that agentenv builds and deploys. */
#pragma once

#include "actors/helper/bundle/bundle.h"

#define RENDER_BASE "ubuntu-24.04"

/* Writes the new folder. `bundle` must have come from a request. */
bool render_request(const struct bundle *bundle, const char *folder, struct error *err);
