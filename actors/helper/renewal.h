/* A whole reset: the sandbox is replaced by a new one, from the same image, plan and seed. The
 * actor asks by connecting to a socket, and is answered with one line: an empty object, or an
 * error. */
#pragma once

#include "actors/helper/provider.h"

/* Makes that socket, and names it in `answer`, if the provider can renew. */
bool renewal_open(const struct provider *provider, const struct plan *plan, json_t *answer,
                  struct error *err);

/* Serves requests until the lifeline ends. One that fails ends it, since no computer is left. */
void renewal_serve(const struct provider *provider, struct plan *plan);
