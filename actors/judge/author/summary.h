/* What a draft says of each file that changed. */
#pragma once

#include "actors/judge/author/edit.h"

/* {file, role, change, values, values_cut}. `bytes_left` is what the draft's values may still take.
 */
json_t *summarise_edit(const struct edit *edit, const char *role, size_t *bytes_left);
