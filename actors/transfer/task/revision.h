/* What a capture knows, and the judge does not, of a draft in which no document changed. */
#pragma once

#include "actors/transfer/task/capture.h"

/* Drops the checks that are met by starting the app. `twin_start` is the home at which a replay
 * began the span, and may not exist. */
bool revision_drop_noise(json_t *draft, const struct capture *capture, struct span span,
                         const char *twin_start, struct error *err);

/* The task may have been to bring something onto the screen. */
void revision_offer_window(json_t *draft, struct span span);
