/* An owner's snapshots. Helpers make and use them, on a shelf in the run folder, which alone says
 * what there is. Here it is made, read and emptied, off the loop. */
#pragma once

#include "supervisor/fleet/call.h"

/* The shelf's path, whether or not it has been made; NULL if the run folder cannot be used. */
const char *snapshots_shelf(struct owner *owner);

bool snapshots_make_shelf(struct owner *owner, struct error *err);

/* Each answers the call, now or later. The first takes `result`, and adds the snapshots to it. */
void snapshots_list(struct call *call, json_t *result);
void snapshots_close(struct call *call, const char *id);

/* Removes every shelf, once no computer is left, and calls fn when all is done. */
void snapshots_end(loop_fn *fn);
