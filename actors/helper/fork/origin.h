/* Where a computer's state comes from, at its start and at each whole reset: a boot, a snapshot, a
 * warm image, or a spare that was restored ahead. The answers get these members:
 *
 *   restored   its processes were restored, so it is as ready as it will be
 *   keep_warm  it has booted, and origin_on_ready() will make a warm image of it
 *   warnings   why it is not warm */
#pragma once

#include "actors/helper/provider.h"

/* In place of the provider's `up`. */
bool origin_up(const struct provider *provider, struct plan *plan, json_t *answer,
               struct error *err);

/* Goes back to a snapshot, or for NULL to the start. A failure that leaves the computer as it was
 * adds `intact`. */
bool origin_renew(const struct provider *provider, struct plan *plan, const char *snapshot_id,
                  json_t *answer, struct error *err);

/* After either, once the computer is ready. It adds `spares` if one can be kept. */
void origin_on_ready(const struct provider *provider, const struct plan *plan, json_t *answer);

/* Begins to restore the next sandbox, if the plan wants a spare. */
void origin_keep_spare(const struct provider *provider, const struct plan *plan);

/* Whether a start that is made now would give the same computer. */
bool origin_is_current(const struct plan *plan, struct error *err);

/* After the provider's `down`. */
void origin_close(void);
