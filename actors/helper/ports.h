/* Forwards the TCP ports that a start names. The host's side outlasts each sandbox and actor. */
#pragma once

#include "actors/helper/provider.h"

/* Listens on the host's loopback, and adds the addresses to `answer`. */
bool ports_open(const struct provider *provider, const struct plan *plan, json_t *answer,
                struct error *err);

/* Ends every connection too. Harmless if none is open. */
void ports_close(void);
