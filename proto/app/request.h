/* The `source` of a start, and how one that requests an app becomes a declaration. */
#pragma once

#include "proto/schema/schema.h"

extern const struct field source_members[];
extern const struct variant source_kinds[];

/* A new declaration in normal form, or NULL. The key of an apt repository is named `key_name`. */
json_t *request_declare(const json_t *given, const char *key_name, struct error *err);

/* The app's name for a desktop entry: "mousepad" for "org.xfce.mousepad". The caller frees it. */
char *request_app_name(const char *desktop_entry);
