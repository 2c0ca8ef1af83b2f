#include "actors/computer/picture.h"

#include <isa-l/igzip_lib.h>

#include "proto/buf.h"

#define LIMIT_PICTURE_SIDE 8192
#define CHUNK_FRAME_BYTES 12 /* length, name and checksum */

struct picture {
    uint32_t width, height;
    size_t pixel_bytes; /* 0 for a kind that screenshots never are */
    struct buf deflated;
};

static uint32_t read_number(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static void read_header(const uint8_t *header, struct picture *picture)
{
    static const uint8_t channels[] = {1, 0, 3, 1, 2, 0, 4};
    uint8_t depth = header[8], colour_type = header[9], interlaced = header[12];
    picture->width = read_number(header);
    picture->height = read_number(header + 4);
    if (depth == 8 && colour_type < COUNT_OF(channels) && !interlaced && picture->width > 0 &&
        picture->height > 0 && MAX(picture->width, picture->height) <= LIMIT_PICTURE_SIDE)
        picture->pixel_bytes = channels[colour_type];
}

static void read_chunks(const uint8_t *bytes, size_t size, struct picture *picture)
{
    static const char signature[] = "\x89PNG\r\n\x1a\n";
    const size_t header_bytes = 13;
    size_t at = strlen(signature);
    if (size < at || memcmp(bytes, signature, at) != 0)
        return;
    while (size - at >= CHUNK_FRAME_BYTES &&
           read_number(bytes + at) <= size - at - CHUNK_FRAME_BYTES) {
        size_t length = read_number(bytes + at);
        if (memcmp(bytes + at + 4, "IHDR", 4) == 0 && length == header_bytes && !picture->width)
            read_header(bytes + at + 8, picture);
        else if (memcmp(bytes + at + 4, "IDAT", 4) == 0)
            buf_add(&picture->deflated, bytes + at + 8, length);
        at += length + CHUNK_FRAME_BYTES;
    }
}

/* How a row of one colour looks under each filter, below another such row or at the top. */
static bool predict_row(uint8_t filter, bool top, const uint8_t *colour, size_t pixel_bytes,
                        uint8_t first[4], uint8_t later[4])
{
    enum {
        NONE,
        SUB,
        UP,
        AVERAGE,
        PAETH
    };
    for (size_t i = 0; i < pixel_bytes; i++) {
        uint8_t value = colour[i], above = top ? 0 : value;
        const uint8_t at_edge[] = {[UP] = above, [AVERAGE] = above / 2, [PAETH] = above};
        const uint8_t inside[] = {[SUB] = value,
                                  [UP] = above,
                                  [AVERAGE] = (uint8_t)((value + above) / 2),
                                  [PAETH] = value};
        if (filter > PAETH)
            return false;
        first[i] = (uint8_t)(value - at_edge[filter]);
        later[i] = (uint8_t)(value - inside[filter]);
    }
    return true;
}

static bool row_is(const uint8_t *row, size_t size, bool top, const uint8_t *colour,
                   size_t pixel_bytes)
{
    uint8_t first[4], later[4];
    const uint8_t *pixels = row + 1;
    size_t rest = size - 1 - pixel_bytes;
    return predict_row(row[0], top, colour, pixel_bytes, first, later) &&
           memcmp(pixels, first, pixel_bytes) == 0 &&
           (rest == 0 ||
            (memcmp(pixels + pixel_bytes, later, pixel_bytes) == 0 &&
             memcmp(pixels + pixel_bytes, pixels + 2 * pixel_bytes, rest - pixel_bytes) == 0));
}

bool picture_is_blank(const void *png, size_t size)
{
    struct picture picture = {0};
    read_chunks(png, size, &picture);
    AUTO_BUF struct buf deflated = picture.deflated;
    if (picture.pixel_bytes == 0 || deflated.size == 0)
        return false;
    AUTO_FREE struct inflate_state *stream = xalloc(sizeof(*stream));
    isal_inflate_init(stream);
    stream->crc_flag = ISAL_ZLIB;
    stream->next_in = (uint8_t *)deflated.data;
    stream->avail_in = (uint32_t)deflated.size;

    size_t row_bytes = 1 + picture.width * picture.pixel_bytes;
    AUTO_FREE uint8_t *row = xalloc(row_bytes);
    uint8_t colour[4];
    for (uint32_t y = 0; y < picture.height; y++) {
        stream->next_out = row;
        stream->avail_out = (uint32_t)row_bytes;
        if (isal_inflate(stream) < 0 || stream->avail_out > 0)
            return false;
        if (y == 0) /* no filter changes the first pixel */
            memcpy(colour, row + 1, picture.pixel_bytes);
        if (!row_is(row, row_bytes, y == 0, colour, picture.pixel_bytes))
            return false;
    }
    return true;
}
