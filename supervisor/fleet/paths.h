/* A remote owner's paths. It knows its own files as /files/ID, or as ID alone, and can name no
 * others but those in CARREL_HOST_DIRS. For a local owner these calls change nothing. */
#pragma once

#include "supervisor/fleet/call.h"

/* Turns each argument that is `on_host` into the host's path, or refuses it. *any says whether the
 * operation has such arguments, given or not. */
bool paths_admit(const struct owner *owner, const struct op *op, json_t *arguments, bool *any,
                 struct error *err);

/* The host's path of what follows "/files/", which the caller frees; or NULL if that is no name
 * of the owner's. It need not exist. */
char *paths_find_owned(const struct owner *owner, const char *name);

/* Turns the host's paths in a finished result back into the owner's. */
void paths_publish(const struct owner *owner, struct buf *result);

/* Moves the archive that a close's result names, if any, among the owner's files. */
void paths_take_evidence(const struct owner *owner, const char *computer_id, json_t *result);
