/* What the actor does for each operation. */
#pragma once

#include "actors/computer/reply.h"

/* Is lent the strict arguments, less computer_id. It fills the result and gives true, or fills
 * `err` and gives false. One that is served beside the queue takes the reply over instead of
 * filling it, and sends it now or later. */
typedef bool serve_fn(json_t *arguments, struct reply *reply);

#define OP_DECLARE_HANDLER(name) serve_fn serve_##name;
EACH_OP(OP_DECLARE_HANDLER, OP_SKIP)

/* Runs the handler of the reply's operation, as its descriptor says, and sends the reply. */
bool serve_operation(json_t *arguments, struct reply *reply);

/* Fails all of the operators' looks that are open. */
void observe_abort(const struct error *why);
