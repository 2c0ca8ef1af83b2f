/* Removing a sandbox's containers by force. They are those named agent-ID or labelled
 * agentenv.sandbox=ID, which is how agentenv marks its own, and carrel follows it. */
#pragma once

#include "proto/error.h"
#include "proto/json.h"

#define LEFTOVERS_LABEL "agentenv.sandbox"
#define LEFTOVERS_TEARDOWN "container_label"

/* Removes them from the chosen engine, and looks again. `resources`, which may be NULL, gets what
 * may be left; the error then gives the command that removes it. */
bool leftovers_remove(const char *sandbox_id, struct words *resources, struct error *err);

/* Whether the chosen engine confirms that there is none. */
bool leftovers_absent(const char *sandbox_id);

/* The same as leftovers_remove(), on the engine at that address, from engine_address(). */
bool leftovers_remove_at(const json_t *address, const char *sandbox_id, struct words *resources,
                         struct error *err);
