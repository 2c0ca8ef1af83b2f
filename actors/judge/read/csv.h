/* Tables in text, whichever of tab, ";", "," and "|" parts their cells. */
#pragma once

#include "proto/json.h"

/* {"sheets": [one sheet with no name]}, from decoded text. */
json_t *csv_read(const char *text, struct error *err);
