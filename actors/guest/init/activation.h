/* Apps that the session bus starts. Their launch only asks the bus, whose child would be nobody's.
 * So the bus is given a service file of ours, which marks the process as the app's, passes on its
 * output, and notes its pid. */
#pragma once

#include "actors/guest/init/program.h"
#include "proto/json.h"

/* Claims each service that has a desktop entry which the app names. Call it before the bus starts.
 */
bool activation_claim(struct program *app, const json_t *declaration, struct error *err);

/* The app for which the bus started that process, which has ended; or NULL. */
struct program *activation_take_end(pid_t pid);
