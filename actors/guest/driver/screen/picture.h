/* Pixels in memory, and places among them. */
#pragma once

#include "proto/memory.h"

/* The value is the size of a pixel. */
enum pixel_format {
    PIXEL_RGB = 3,
    PIXEL_BGRX = 4,
};

/* A view: it does not own its pixels. */
struct picture {
    const uint8_t *pixels;
    enum pixel_format format;
    int width, height;
    size_t stride;
};

struct point {
    int x, y;
};

/* The far edges are outside it. */
struct box {
    int x0, y0, x1, y1;
};

static inline const uint8_t *picture_row(const struct picture *picture, int y)
{
    return picture->pixels + (size_t)y * picture->stride;
}

static inline size_t picture_bytes(const struct picture *picture)
{
    return (size_t)picture->height * picture->stride;
}

static inline bool box_is_empty(struct box box)
{
    return box.x0 >= box.x1 || box.y0 >= box.y1;
}
