/* From the ways that models spell keys to the names that a driver takes. */
#pragma once

#include "proto/json.h"

/* A new list with one key an item: ["ctrl+s"] gives ["Control", "s"]. Unknown names are kept. */
json_t *keys_translate(const json_t *spellings);
