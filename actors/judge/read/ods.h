/* The cells of an OpenDocument spreadsheet. */
#pragma once

#include "actors/judge/read/prose.h"

/* Appends to `sheets`. Comments, shapes, pictures and charts go to `prose`. */
bool ods_read(const struct buf *content, json_t *sheets, struct prose *prose);
