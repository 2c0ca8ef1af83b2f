/* Asking systemd for a cgroup of one's own, and about its units. `user` chooses this user's manager
 * over the system's. Nothing here depends on the environment, which clients strip. */
#pragma once

#include "proto/error.h"

bool systemd_is_running(void);

/* A property of the unit, or with NULL of the manager; "" if unknown. The caller frees it. */
char *systemd_property(bool user, const char *unit, const char *name);

/* Moves this process to a new scope that it may divide, in `slice` unless NULL. systemd removes the
 * scope, and all cgroups in it, once it has no process. */
bool systemd_enter_scope(bool user, const char *scope, const char *slice, struct error *err);
