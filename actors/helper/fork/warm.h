/* The cache of warm images: computers as they were when they first became ready. */
#pragma once

#include "actors/helper/provider.h"

/* Holds the one for this plan. False if there is none, or warm_refusal() has a cause. */
bool warm_find(const struct provider *provider, const struct plan *plan, struct kept *image);

/* Takes one that cannot be restored out of the cache. */
void warm_discard(const struct kept *image, const char *cause);

/* Whether the computer that has just booted should be kept; and the keeping. */
bool warm_is_wanted(const struct provider *provider, const struct plan *plan);
void warm_keep(const struct provider *provider, const struct plan *plan);

/* Why this computer cannot be warm, or NULL. It is not tried again. */
const char *warm_refusal(void);

/* Before another provider is tried, and at the end. */
void warm_forget(void);

/* As a provider's `images` and `prune`. */
void warm_list(json_t *rows);
void warm_prune(json_t *rows);
