/* What the actor asks of the helper once the computer is up. It connects to a socket, sends one
 * line, and is answered with one: an object, which may be an error.
 *
 *   renew     {to?}   replaces the sandbox, as fork/origin.h says
 *   ready             the new sandbox is ready
 *   snapshot  {live}  the result of the tool
 *   claim             a computer that was started ahead is about to be used
 *   rest              nothing. Requests are served in turn, so the last one is then over */
#pragma once

#include "actors/helper/provider.h"

/* Makes that socket, and names it in `answer`, if the provider can renew. */
bool renewal_open(const struct provider *provider, const struct plan *plan, json_t *answer,
                  struct error *err);

/* Serves requests until the lifeline ends. One that leaves no computer ends it. */
void renewal_serve(const struct provider *provider, struct plan *plan);
