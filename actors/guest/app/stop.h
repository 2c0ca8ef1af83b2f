/* Stopping every copy of the app, its services, and the settings daemons that cache for it. */
#pragma once

#include "actors/runtime/loop/loop.h"

/* Between SIGTERM and SIGKILL. */
#define STOP_GRACE_MS 3000

/* Calls fn, later, once none of them is left. One stop at a time. The services stay down until
 * app_hold_services(false). */
void stop_app(loop_fn *fn, void *arg);
