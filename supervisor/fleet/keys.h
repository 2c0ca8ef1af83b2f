/* Calls that have a request_key. The first with a key is made on its caller's behalf, so that it
 * outlives that caller's connection. It and each later one wait for the one answer, which is kept.
 *
 * A key is never forgotten early: a full book refuses new keys instead. An answer may be, and a
 * repeat is then told so, and still does not act. */
#pragma once

#include "supervisor/fleet/computer.h"

/* As router_route(). `policy_of` is the computer of a policy that calls, whose keys are apart from
 * its owner's and from other policies'; else NULL. */
void keys_route(struct call *call, struct computer *computer, const char *key,
                const char *policy_of);

/* Its caller has cancelled a call that has `awaited` set. All who wait with it are told. */
void keys_cancel(struct call *call);
