/* Nothing says that a remote client has died, so its computers are closed when it stops calling.
 * An operator's calls do not count. */
#pragma once

#include "supervisor/fleet/computer.h"

#define DEFAULT_LEASE_S 900

/* Takes the lease's length from the start. */
void lease_grant(struct computer *computer, const struct call *start);

void lease_renew(struct computer *computer);
