/* An app's declaration: the content of app.json. docs/reference/bundles.md describes it.
 *
 * In normal form every default is filled in, an optional member without one is left out, and no
 * package, address or suite can add a word to a command or a line to an apt source. */
#pragma once

#include "proto/app/forms.h"
#include "proto/limits.h"

#define DECLARATION_FORMAT 1

#define LIMIT_DECLARATION_BYTES MIB
#define LIMIT_APP_TOOLS 64
#define LIMIT_TOOL_S 100
#define LIMIT_DECLARATION_ITEMS 1024
#define LIMIT_READY_TIMEOUT_S 3600

/* A new declaration in normal form, or NULL with an error that gives the JSON path. */
json_t *declaration_normalise(const json_t *given, struct error *err);

/* Its AppImages and tarballs, as a new list. No two are for one architecture. */
json_t *declaration_list_portable(const json_t *declaration);

/* "appimage" or "tarball", for one of those. */
const char *declaration_portable_kind(const json_t *file);

/* How long a start or a reset may wait for this app to be ready. */
int declaration_ready_timeout_s(const json_t *declaration);
