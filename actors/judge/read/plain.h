/* The views of files that are text: JSON, XML, key files and lines. */
#pragma once

#include "proto/json.h"

/* Gives the bytes as UTF-8 with no mark and with LF for each line end; or false, if they are not
 * text. */
bool plain_decode(const struct buf *bytes, struct buf *text);

/* The view of decoded text, and its format. NULL if it is hostile or over a limit. */
json_t *plain_view(const char *name, const struct buf *text, const char **format,
                   struct error *err);

json_t *plain_lines_view(const char *text, struct error *err);
