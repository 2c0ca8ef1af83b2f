/* dconf's database: a GVDB table of GVariant values, little-endian. */
#pragma once

#include "proto/json.h"

/* {"settings": {"/org/example/app/font": value, ...}}. A tuple is a list, and a dictionary with
 * strings for keys is an object. */
json_t *dconf_read(const struct buf *bytes, struct error *err);
