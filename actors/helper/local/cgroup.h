/* Where a computer's cgroup may go: never outside a limit that holds for carrel itself.
 *
 * On version 1 that is inside our own. On version 2 a cgroup cannot have both processes and capped
 * children, and systemd owns most of them. So it is inside our own if that was delegated to us, and
 * else inside a new scope, unless going there would leave a limit behind. */
#pragma once

#include "proto/error.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* Our own cgroup in version 1's hierarchy of that controller, or NULL. The caller frees it. */
char *cgroup_own_v1(const char *controller);

/* A cgroup of version 2 whose children may be capped; or NULL, with the cause and the way out. It
 * may move this process, to a scope called `name`. The caller frees it. */
char *cgroup_parent_v2(const char *name, struct error *err);
