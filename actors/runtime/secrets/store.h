/* The user's secrets: one private file for each, named by its handle. These calls block, and no
 * error of theirs holds a value. */
#pragma once

#include "proto/json.h"

#define SHORTEST_SECRET 8
#define LIMIT_TYPED_SECRET 1024
#define LIMIT_SECRET_CHARACTERS 65536
#define LIMIT_SECRET_FILE_BYTES 49152 /* whose base64 is just so long */

/* In a computer's run folder, and in a snapshot's: a list of {handle, value} that it was given. */
#define USED_SECRETS_FOLDER "secrets"
#define USED_SECRETS USED_SECRETS_FOLDER "/used.json"

/* Its text, less a last line end, as a new string; or NULL. */
json_t *secret_read(const char *handle, struct error *err);

/* All that can be read, whatever their permissions, as a new list of {handle, value}. */
json_t *secrets_read_all(void);

/* Keeps the value under that handle, or with a number added if another value has it. Gives the
 * handle, which the caller frees; or NULL. */
char *secret_keep(const char *handle, const char *value, bool *is_new, struct error *err);
void secret_remove(const char *handle);

/* Of the computer, or snapshot, with that folder. The first gives a new list. */
json_t *secrets_read_used(const char *folder);
bool secrets_write_used(const char *folder, const json_t *used, struct error *err);
