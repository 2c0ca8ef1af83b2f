#include "actors/guest/driver/screen/jpeg.h"

#include <stdio.h>

#include <jpeglib.h>

#include "proto/limits.h"

#define OUTPUT_STEP_BYTES (128 * KIB)

static void offer_room(struct jpeg_compress_struct *jpeg)
{
    jpeg->dest->next_output_byte = (JOCTET *)buf_reserve(jpeg->client_data, OUTPUT_STEP_BYTES);
    jpeg->dest->free_in_buffer = OUTPUT_STEP_BYTES;
}

static boolean on_full(struct jpeg_compress_struct *jpeg)
{
    buf_commit(jpeg->client_data, OUTPUT_STEP_BYTES);
    offer_room(jpeg);
    return TRUE;
}

static void on_end(struct jpeg_compress_struct *jpeg)
{
    buf_commit(jpeg->client_data, OUTPUT_STEP_BYTES - jpeg->dest->free_in_buffer);
}

/* The library's own error handler ends the process. Only lack of memory can bring it here. */
void jpeg_encode(struct buf *out, const struct picture *picture, int quality)
{
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination = {
        .init_destination = offer_room, .empty_output_buffer = on_full, .term_destination = on_end};
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = out};
    jpeg_create_compress(&jpeg);
    jpeg.dest = &destination;
    jpeg.image_width = (JDIMENSION)picture->width;
    jpeg.image_height = (JDIMENSION)picture->height;
    jpeg.input_components = (int)picture->format;
    jpeg.in_color_space = picture->format == PIXEL_RGB ? JCS_RGB : JCS_EXT_BGRX;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, quality, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < picture->height; y++) {
        JSAMPROW row = (JSAMPROW)picture_row(picture, y);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}
