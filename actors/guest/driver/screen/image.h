/* A picture on its way to a client, in the format that was asked for. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "proto/error.h"
#include "proto/ops/act.h"

#define DEFAULT_JPEG_QUALITY 85

/* A zeroed one is an empty PNG. */
struct image {
    int jpeg_quality; /* 0 for PNG */
    double scale;     /* 0 or 1 for the full size */
    bool pointer;     /* it is to be drawn */
    struct buf bytes;
};

/* Reads `format` and `quality`, whose types and ranges have been checked. */
bool image_choose_format(struct image *image, const json_t *arguments, struct error *err);

/* Reads `scale` and `pointer`, likewise. */
void image_choose_view(struct image *image, const json_t *arguments);

void image_encode(struct image *image, const struct picture *picture);
const char *image_mime_type(const struct image *image);

/* Appends `"data":"<base64>"`. Image bytes never pass through jansson, which is slow on them. */
void image_write_member(struct buf *out, const struct image *image);
