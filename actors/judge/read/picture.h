/* The pixels of a PNG or JPEG file. */
#pragma once

#include "proto/json.h"

struct picture {
    uint32_t width, height;
    uint8_t *pixels; /* red, green, blue and alpha. Free them also after a failure. */
};

bool picture_read_png(const struct buf *bytes, struct picture *picture, struct error *err);
bool picture_read_jpeg(const struct buf *bytes, struct picture *picture, struct error *err);

size_t picture_bytes(const struct picture *picture);

/* {width, height, sha256} */
json_t *picture_describe(const struct picture *picture);

/* The mean difference, from 0 to 1, of two pictures of one size. */
double picture_difference(const struct picture *one, const struct picture *other);
