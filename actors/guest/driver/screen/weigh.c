#include "actors/guest/driver/screen/weigh.h"

#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/screen/image.h"
#include "actors/guest/driver/screen/jpeg.h"

#define STRIP_ROWS 16   /* JPEG encodes each such strip almost by itself */
#define ONE_STRIP_IN 11 /* a prime, so as not to keep step with lines of text */

static json_t *weigh(const json_t *params, struct error *err)
{
    struct picture screen;
    if (!capture_screen(&screen, err))
        return NULL;
    AUTO_BUF struct buf strips = {0}, jpeg = {0};
    for (int y = 0; y < screen.height; y++)
        if (y / STRIP_ROWS % ONE_STRIP_IN == ONE_STRIP_IN / 2)
            buf_add(&strips, picture_row(&screen, y), screen.stride);
    struct picture sample = screen;
    if (strips.size > 0) {
        sample.pixels = (const uint8_t *)strips.data;
        sample.height = (int)(strips.size / screen.stride);
    }
    jpeg_encode(&jpeg, &sample, (int)json_get_int(params, "quality", DEFAULT_JPEG_QUALITY));
    return JSON_OBJECT(
        {"bytes", json_integer((json_int_t)jpeg.size * screen.height / sample.height)});
}

const struct extension weigh_extension = {
    .uri = EXTENSION_CARREL,
    .methods = METHODS({.name = "weigh",
                        .params = FIELDS({"quality", IMAGE_QUALITY(LIMIT_JPEG_QUALITY)}),
                        .answer = weigh}),
};
