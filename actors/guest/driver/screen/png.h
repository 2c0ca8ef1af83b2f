/* PNG, made for speed: 8-bit RGB, no row filter, and ISA-L's vector deflate. Only the bands of rows
 * that differ from the last picture's are deflated again. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "proto/buf.h"

void png_encode(struct buf *out, const struct picture *picture);

/* Appends the RGB rows of a box, which must lie inside a PNG that png_encode() made. */
void png_cut(struct buf *out, const struct buf *png, struct box box);
