/* The running computer.py, which says what its lines and its exit status mean. */
#pragma once

#include "proto/json.h"

/* agentenv gives a sandbox 120 s to end. */
#define LIMIT_AGENTENV_TEARDOWN_S 130

/* Hears of each sandbox as soon as it has an id, perhaps more than once. */
typedef void bridge_sandbox_fn(const char *sandbox_id);

/* Gives its line that names the computer, which is lent until bridge_close(); or NULL. If it later
 * ends by itself, the lifeline is cut. Close it after a failure too. */
const json_t *bridge_deploy(const char *python, const char *bundle, bridge_sandbox_fn *on_sandbox,
                            struct error *err);

/* Has it tear down, and waits for its end. Gives whether it says that nothing is left. */
bool bridge_close(void);
