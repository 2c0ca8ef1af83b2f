/* The recording fetcher. Beside the action queue, and one request at a time, it takes a recording
 * from its start to its end and moves each finished segment to the spool, which must be open. */
#pragma once

#include "proto/error.h"

/* True unless a start or an end is under way. `spool` then says how it went. */
extern bool fetcher_settled;

/* Goes on with the spool's recording, or else begins one. False if a limit forbids that. */
bool fetcher_start(struct error *err);

/* Ends the recording, if there is one, and fetches the rest of it. */
void fetcher_stop(void);

/* Ends it at once, without asking the driver. */
void fetcher_abandon(const char *cause);
