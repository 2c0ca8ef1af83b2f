/* Where carrel keeps things on the host, and the settings that move them. Callers free results. */
#pragma once

#include "proto/error.h"

/* The variable's value, or NULL when it is unset or empty. */
const char *setting_text(const char *variable);

/* Reads a whole number into *value, which is left alone when the variable is unset. */
bool setting_number(const char *variable, int64_t least, int64_t most, int64_t *value,
                    struct error *err);

/* A file in the running program's own folder. */
char *places_beside(const char *name);

/* A file under libexec/carrel/, found from the running program. */
char *places_program(const char *name);

const char *places_home(void);

/* A host path as a person types it, made absolute: "~" is the home. */
char *places_expand(const char *path);

/* Images. Not made here. */
char *places_cache(void);

/* Evidence. Not made here. */
char *places_state(void);

/* The run folder, made if need be and checked to be ours alone; NULL on failure. It holds one
 * folder for each computer, named by its id. */
char *places_run(struct error *err);

/* Makes a computer's folder and returns a descriptor that marks it as owned for as long as it
 * stays open, or -1. */
int places_own(const char *folder, struct error *err);

/* Whether no living server owns that computer's folder. */
bool places_abandoned(const char *folder);

/* Whether it is a folder that places_own() made. Users may keep their own things beside those. */
bool places_is_ours(const char *folder);

/* Removes such a folder, and the draft that a killed copy of its computer left on the host. */
bool places_remove(const char *folder, struct error *err);
