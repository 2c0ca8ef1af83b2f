/* The secrets that a computer has been given. Their text is kept out of all that its actor gives
 * out or writes down. */
#pragma once

#include "actors/computer/reply.h"

/* Learns those that the run folder lists: of its start, of its original, or of an earlier actor. */
void secrets_recall(void);

/* Adds those of a snapshot, before the computer becomes a copy of that. */
bool secrets_inherit(const char *snapshot_id, struct error *err);

bool secrets_include(const char *handle);

void secrets_redact(json_t *value);

/* The same on a new copy, for a value that is still needed as it is. It takes the value. */
json_t *secrets_redacted(json_t *value);

/* The action type_secret. Gives its result as a new object, or NULL. */
json_t *secrets_type(const json_t *sent, struct reply *reply);
