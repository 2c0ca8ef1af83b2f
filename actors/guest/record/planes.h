/* The screen as a video encoder wants it: planes of luma and chroma (4:2:0, BT.709, limited range),
 * perhaps scaled down. */
#pragma once

#include "proto/memory.h"

/* Rows from `first` up to, and not with, `end`. */
struct rows {
    int first, end;
};

/* Pixels are 0xXXRRGGBB, with no gaps between rows. */
struct canvas {
    uint32_t *pixels;
    int width, height;
};

struct planes {
    int width, height; /* even */
    uint8_t *y, *u, *v;
    uint32_t *scaled; /* room for two rows, or NULL at full size */
};

/* Sized for the canvas, with no side over `max_edge`. */
void planes_init(struct planes *planes, const struct canvas *canvas, int max_edge);

/* Brings up to date all that depends on those rows of the canvas. */
void planes_update(struct planes *planes, const struct canvas *canvas, struct rows rows);

void planes_free(struct planes *planes);
