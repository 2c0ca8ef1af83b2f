/* A request, rendered as a bundle of one app. */
#pragma once

#include "actors/helper/bundle/bundle.h"

bool request_render(struct bundle *bundle, const json_t *source, struct error *err);
