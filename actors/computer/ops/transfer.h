/* Work on a computer's files, which a carrel-transfer process does. These wait. */
#pragma once

#include "actors/computer/reply.h"

/* Is lent the arguments. Gives the answer as a new object, or NULL. */
json_t *transfer_ask(const char *operation, json_t *arguments, struct error *err);

/* The same, where the answer is the call's result. */
bool transfer_run(const char *operation, json_t *arguments, struct reply *reply);

/* Waits for the last one to end, and clears away what it left on either side. */
void transfer_tidy(void);
