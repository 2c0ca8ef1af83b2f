#include "actors/judge/read/picture.h"

#include <png.h>
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "actors/judge/limits.h"
#include "actors/judge/value.h"

#define CHANNELS 4
#define ALPHA 3
#define PNG_SIGNATURE_BYTES 8
#define CHUNK_FRAME_BYTES 12 /* its length, its type and its checksum */

size_t picture_bytes(const struct picture *picture)
{
    return (size_t)picture->width * picture->height * CHANNELS;
}

static bool make_room(struct picture *picture, uint32_t width, uint32_t height, struct error *err)
{
    if ((uint64_t)width * height > LIMIT_PICTURE_PIXELS)
        return error_set(err, ERROR_FAILED, "it has over %d pixels", LIMIT_PICTURE_PIXELS);
    *picture = (struct picture){width, height};
    picture->pixels = xalloc(picture_bytes(picture));
    return true;
}

/* libpng would correct the pixels by that chunk, where editors keep them and drop it. */
static struct buf without_gamma(const struct buf *bytes)
{
    struct buf kept = {0};
    size_t at = MIN(PNG_SIGNATURE_BYTES, bytes->size);
    buf_add(&kept, bytes->data, at);
    while (bytes->size - at >= CHUNK_FRAME_BYTES) {
        const char *chunk = bytes->data + at;
        size_t size = CHUNK_FRAME_BYTES + (size_t)png_get_uint_32((png_const_bytep)chunk);
        size = MIN(size, bytes->size - at);
        if (memcmp(chunk + 4, "gAMA", 4) != 0)
            buf_add(&kept, chunk, size);
        at += size;
    }
    return kept;
}

bool picture_read_png(const struct buf *bytes, struct picture *picture, struct error *err)
{
    AUTO_BUF struct buf plain = without_gamma(bytes);
    png_image image = {.version = PNG_IMAGE_VERSION};
    bool whole = png_image_begin_read_from_memory(&image, plain.data, plain.size);
    if (whole && !make_room(picture, image.width, image.height, err)) {
        png_image_free(&image);
        return false;
    }
    image.format = PNG_FORMAT_RGBA;
    image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    if (!whole || !png_image_finish_read(&image, NULL, picture->pixels, 0, NULL))
        return error_set(err, ERROR_FAILED, "it is a broken PNG file (%s)", image.message);
    for (size_t at = 0; at < picture_bytes(picture); at += CHANNELS)
        if (!picture->pixels[at + ALPHA]) /* apps differ in the colour that they leave there */
            memset(picture->pixels + at, 0, CHANNELS);
    return true;
}

static void leave_jpeg(j_common_ptr decoder)
{
    longjmp(*(jmp_buf *)decoder->client_data, 1);
}

/* The library only warns of a file that is cut off, and makes up the rest. */
static void hear_jpeg(j_common_ptr decoder, int level)
{
    if (level < 0)
        leave_jpeg(decoder);
}

static bool decode_jpeg(struct jpeg_decompress_struct *decoder, const struct buf *bytes,
                        struct picture *picture, struct error *err)
{
    if (setjmp(*(jmp_buf *)decoder->client_data)) {
        char cause[JMSG_LENGTH_MAX];
        decoder->err->format_message((j_common_ptr)decoder, cause);
        return error_set(err, ERROR_FAILED, "it is a broken JPEG file (%s)", cause);
    }
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, (const uint8_t *)bytes->data, bytes->size);
    jpeg_read_header(decoder, TRUE);
    if (!make_room(picture, decoder->image_width, decoder->image_height, err))
        return false;
    decoder->out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(decoder);
    while (decoder->output_scanline < picture->height) {
        JSAMPROW row =
            picture->pixels + (size_t)decoder->output_scanline * picture->width * CHANNELS;
        jpeg_read_scanlines(decoder, &row, 1);
    }
    return true;
}

bool picture_read_jpeg(const struct buf *bytes, struct picture *picture, struct error *err)
{
    jmp_buf way_out;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors),
                                             .client_data = &way_out};
    errors.error_exit = leave_jpeg;
    errors.emit_message = hear_jpeg;
    bool whole = decode_jpeg(&decoder, bytes, picture, err);
    jpeg_destroy_decompress(&decoder);
    return whole;
}

json_t *picture_describe(const struct picture *picture)
{
    return JSON_OBJECT({"width", json_integer(picture->width)},
                       {"height", json_integer(picture->height)},
                       {"sha256", value_sha256(picture->pixels, picture_bytes(picture))});
}

double picture_difference(const struct picture *one, const struct picture *other)
{
    uint64_t sum = 0;
    size_t size = picture_bytes(one);
    for (size_t at = 0; at < size; at += CHANNELS) {
        const uint8_t *first = one->pixels + at, *second = other->pixels + at;
        int colour = 0;
        for (int i = 0; i < ALPHA; i++)
            colour += abs(first[i] - second[i]);
        sum += (uint64_t)MAX(colour, ALPHA * abs(first[ALPHA] - second[ALPHA]));
    }
    return (double)sum / (UINT8_MAX * ALPHA * (double)one->width * one->height);
}
