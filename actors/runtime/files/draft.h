/* A hidden folder in which something is built, beside where it will be. A note elsewhere names it
 * from before it exists, so that it can be cleared away after its maker was killed. */
#pragma once

#include "proto/error.h"

/* The note of a copy or save on the host, in its computer's run folder. */
#define DRAFT_NOTE "draft"

/* Makes a draft in that folder, and gives its path, which the caller frees; or NULL. */
char *draft_make(const char *parent, const char *note, struct error *err);

/* The draft that the note names, or NULL. The caller frees it. */
char *draft_find(const char *note);

/* Removes that draft and the note, if there is one. */
bool draft_discard(const char *note, struct error *err);
