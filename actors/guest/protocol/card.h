/* The card, by which a server of the computer protocol says what it serves. */
#pragma once

#include "proto/computer.h"
#include "proto/json.h"

/* A new card with this process's extensions. It takes the references of the three lists. `tools` is
 * NULL for a server without MCP, and `children` for one without apps. */
json_t *card_new(const char *name, json_t *operations, json_t *tools, json_t *children);

/* The new entry of a child whose server is silent. */
json_t *card_of_silent_child(const char *name);

/* Rewrites a child's own card into its entry in the driver's, whose URLs go through the proxy. */
void card_adopt(json_t *card, const char *name);
