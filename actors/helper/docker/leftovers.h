/* Removing a sandbox's containers by force. They are those named agent-ID or labelled
 * agentenv.sandbox=ID, which is how agentenv marks its own, and carrel follows it. A container
 * inherits that label from an image that a user has committed, so ours must have our name too. */
#pragma once

#include "proto/json.h"

#define LEFTOVERS_LABEL "agentenv.sandbox"
#define LEFTOVERS_TEARDOWN "container_label"
#define LEFTOVERS_OWN_PREFIX "carrel-"

enum leftovers_maker {
    LEFTOVERS_OF_CARREL,
    LEFTOVERS_OF_AGENTENV
};

/* Removes them from the chosen engine, and looks again. `resources`, which may be NULL, gets what
 * may be left; the error then gives the command that removes it. */
bool leftovers_remove(const char *sandbox_id, enum leftovers_maker maker, struct words *resources,
                      struct error *err);

/* Whether the chosen engine confirms that agentenv has left none. */
bool leftovers_absent(const char *sandbox_id);

/* The same as leftovers_remove(), on the engine at that address, from engine_address(). */
bool leftovers_remove_at(const json_t *address, const char *sandbox_id, enum leftovers_maker maker,
                         struct words *resources, struct error *err);
