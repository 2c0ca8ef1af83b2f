/* The files by which agentenv runs an exported bundle and its tasks. */
#pragma once

#include "actors/helper/bundle/bundle.h"

/* Adds them to the folder order["bundle"], from which `bundle` was loaded, and which will be moved
 * to order["directory"]. Gives {"limitations"} as a new object, or NULL. */
json_t *export_for_agentenv(const struct bundle *bundle, const json_t *tasks, const json_t *order,
                            struct error *err);
