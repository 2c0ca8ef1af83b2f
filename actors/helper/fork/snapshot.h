/* Making a snapshot of the computer that is up, on its owner's shelf. */
#pragma once

#include "actors/helper/provider.h"

/* Adds the tool's result to `answer`. If `client_fd` has hung up by the end, nothing is kept. */
bool snapshot_make(const struct provider *provider, const struct plan *plan, bool live,
                   int client_fd, json_t *answer, struct error *err);
