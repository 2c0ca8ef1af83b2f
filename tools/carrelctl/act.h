/* An operator's actions, which must leave the agent's frame as it is. */
#pragma once

#include "proto/json.h"

/* From words such as "click", "10", "20", "count=2" to the tool's arguments, as a new object.
 * Values stay text, which the server converts and checks. */
json_t *act_parse(const char *const *words, struct error *err);

/* Makes the points of those arguments pixels of the screen, and refuses what would make a frame. */
bool act_keep_frame(json_t *arguments, struct error *err);

void act_print_help(void);
