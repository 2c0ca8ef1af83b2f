/* A request, rendered again: as a bundle that agentenv builds and deploys. */
#pragma once

#include "actors/helper/bundle/bundle.h"

#define RENDER_BASE "ubuntu-24.04"

/* Writes the new folder. `bundle` must have come from a request. */
bool render_request(const struct bundle *bundle, const char *folder, struct error *err);

/* Whether the bundle has one app, which asks for no more than a request can. */
bool render_can_export(const struct bundle *bundle);

/* Writes a new folder with what agentenv needs beside such an app's seed. */
bool render_export(const struct bundle *bundle, const char *app_folder, struct error *err);
