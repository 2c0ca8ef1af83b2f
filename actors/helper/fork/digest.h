/* Digests that tell whether two computers are alike. */
#pragma once

#include "actors/helper/provider.h"

struct digest {
    char text[25];
};

/* Of the apps, the image and the screen: what a reset cannot change. */
bool digest_shape(const struct plan *plan, struct digest *digest, struct error *err);

/* Of all in the plan that a start depends on. */
bool digest_start(const struct plan *plan, struct digest *digest, struct error *err);

/* Of all else that an image of its processes depends on. It may fetch what restoring needs. */
bool digest_fit(const struct provider *provider, struct digest *digest, struct error *err);

struct digest digest_text(const char *text);
