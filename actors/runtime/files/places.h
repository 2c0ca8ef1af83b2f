/* Where carrel keeps things on the host. Callers free results. */
#pragma once

#include "proto/settings.h"

/* A file in the running program's own folder. */
char *places_beside(const char *name);

/* A file under libexec/carrel/, found from the running program. */
char *places_program(const char *name);

/* The server, carrel itself. */
char *places_server(void);

const char *places_home(void);

/* A host path as a person types it, made absolute: "~" is the home. */
char *places_expand(const char *path);

/* The folder that CARREL_CACHE_DIR or CARREL_STATE_DIR names. It is not made here. */
char *places_folder(enum setting setting);

/* The run folder, made if need be and checked to be ours alone; NULL on failure. It holds one
 * folder for each computer, named by its id. */
char *places_run(struct error *err);

/* Makes a computer's folder and returns a descriptor that marks it as owned for as long as it
 * stays open, or -1. */
int places_own(const char *folder, struct error *err);

/* The same for a new folder of work that is no computer's, so that a sweep finds it if its owner is
 * killed. Gives its path, or NULL. */
char *places_own_scratch(int *owner_fd, struct error *err);

/* Whether no living server owns that computer's folder. */
bool places_abandoned(const char *folder);

/* Whether it is a folder that places_own() made. Users may keep their own things beside those. */
bool places_is_ours(const char *folder);

/* Removes such a folder, and the draft that a killed copy of its computer left on the host. */
bool places_remove(const char *folder, struct error *err);
