/* JSON files as people and their editors save them. */
#pragma once

#include "proto/json.h"

/* Takes UTF-8 or UTF-16, with or without a byte-order mark. On failure it gives NULL, and the error
 * names the line and the likely slip. The caller owns the result. */
json_t *document_parse(const char *bytes, size_t size, struct error *err);
