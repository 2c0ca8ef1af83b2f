/* Copies and saves, each run by a carrel-transfer process. */
#pragma once

#include "actors/computer/reply.h"

/* `operation` is "copy" or "save". Gives the members of the result as a new object, or NULL. */
json_t *transfer_run(const char *operation, json_t *arguments, struct reply *reply);

/* Waits for the last one to end, and clears away what it left on either side. */
void transfer_tidy(void);
