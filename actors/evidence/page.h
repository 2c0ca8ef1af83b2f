/* The archive's page. It needs nothing but the segments beside it. */
#pragma once

#include "proto/json.h"

#define LIMIT_PAGE_ACTIONS 20000

/* Appends the HTML. `actions` is the log, a line for each. */
void page_write(struct buf *out, const json_t *manifest, const char *actions, const json_t *steps);
