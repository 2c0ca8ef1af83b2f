#include "actors/guest/driver/screen/png.h"

#include <assert.h>
#include <endian.h>

#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <isa-l/igzip_lib.h>
#ifdef __x86_64__
#include <tmmintrin.h>
#endif

#include "proto/limits.h"

#define BAND_BYTES (128 * KIB)   /* rows are converted and deflated while they are in the cache */
#define STORED_OVERHEAD_BYTES 64 /* what deflate may add to a band of noise */
#define ADLER_MODULUS 65521
#define ROW_SLACK 16 /* the converters write past the end of a row */

/* Offsets in our own files, which have one IDAT chunk, right after the header. */
#define WIDTH_AT 16
#define DATA_AT 41

/* Some rows, deflated with no reference to any others, so that the next picture can reuse them. */
struct band {
    uint64_t checksum; /* of the pixels */
    uint32_t adler;    /* of what was deflated */
    size_t at, size;
};

static struct {
    struct picture shape; /* it has no pixels */
    struct band *bands;
    struct buf deflated;
} last;

#ifdef __x86_64__
/* Returns how many pixels it did. */
__attribute__((target("ssse3"))) static size_t convert_by_fours(uint8_t *to, const uint8_t *from,
                                                                size_t count)
{
    const __m128i order = _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        _mm_storeu_si128((__m128i *)(to + 3 * i),
                         _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)(from + 4 * i)), order));
    return i;
}
#endif

static void convert_row(uint8_t *to, const struct picture *picture, int y)
{
    const uint8_t *from = picture_row(picture, y);
    size_t count = (size_t)picture->width;
    size_t i = 0;
    if (picture->format == PIXEL_RGB) {
        memcpy(to, from, count * PIXEL_RGB);
        return;
    }
#ifdef __x86_64__
    if (__builtin_cpu_supports("ssse3"))
        i = convert_by_fours(to, from, count);
#endif
    for (; i < count; i++) {
        uint32_t pixel;
        memcpy(&pixel, from + 4 * i, sizeof(pixel));
        pixel = htobe32(le32toh(pixel) << 8);
        memcpy(to + 3 * i, &pixel, sizeof(pixel));
    }
}

static void add_number(struct buf *out, uint32_t number)
{
    number = htobe32(number);
    buf_add(out, &number, sizeof(number));
}

static size_t filtered_row_bytes(const struct picture *picture)
{
    return 1 + (size_t)picture->width * PIXEL_RGB;
}

/* Gives the Adler-32 of the rows. */
static uint32_t deflate_band(struct buf *out, const struct picture *picture, int top, int count)
{
    /* Static, since fresh pages for each picture would cost a tenth of the time. */
    static struct isal_zstream stream;
    static uint8_t tables[ISAL_DEF_LVL1_MEDIUM];
    static uint8_t rows[BAND_BYTES + ROW_SLACK];

    size_t size = 0;
    for (int y = top; y < top + count; y++, size += filtered_row_bytes(picture)) {
        rows[size] = 0; /* no filter */
        convert_row(&rows[size + 1], picture, y);
    }
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = tables;
    stream.level_buf_size = sizeof(tables);
    stream.flush = FULL_FLUSH;
    stream.next_in = rows;
    stream.avail_in = (uint32_t)size;
    stream.avail_out = (uint32_t)size + STORED_OVERHEAD_BYTES;
    stream.next_out = (uint8_t *)buf_reserve(out, stream.avail_out);
    int status = isal_deflate_stateless(&stream);
    assert(status == COMP_OK);
    buf_commit(out, stream.total_out);
    return isal_adler32(1, rows, size);
}

/* The Adler-32 of two runs of bytes in a row, where `size` is the second's. */
static uint32_t join_adlers(uint32_t first, uint32_t second, size_t size)
{
    uint64_t carried = (first & 0xffff) + ADLER_MODULUS - 1;
    uint64_t sum = (carried + (second & 0xffff)) % ADLER_MODULUS;
    uint64_t sums = ((first >> 16) + (second >> 16) + carried * size) % ADLER_MODULUS;
    return (uint32_t)(sums << 16 | sum);
}

static bool has_last_shape(const struct picture *picture)
{
    return picture->format == last.shape.format && picture->width == last.shape.width &&
           picture->height == last.shape.height && picture->stride == last.shape.stride;
}

/* A zlib stream. Its bytes depend on the pixels alone, whichever bands were reused. */
static void deflate_rows(struct buf *out, const struct picture *picture)
{
    static const uint8_t header[] = {0x78, 0x01}, empty_last_block[] = {0x03, 0x00};
    int band_rows = (int)(BAND_BYTES / filtered_row_bytes(picture));
    assert(band_rows > 0); /* X has no screen that wide */
    bool may_reuse = has_last_shape(picture);
    if (!may_reuse) {
        last.shape = *picture;
        last.shape.pixels = NULL;
        last.bands =
            xrealloc(last.bands, (size_t)howmany(picture->height, band_rows) * sizeof(*last.bands));
    }
    buf_add(out, header, sizeof(header));
    size_t start = out->size;
    uint32_t adler = 1;
    struct band *band = last.bands;
    for (int top = 0; top < picture->height; top += band_rows, band++) {
        int count = MIN(band_rows, picture->height - top);
        uint64_t checksum =
            crc64_ecma_refl(0, picture_row(picture, top), (size_t)count * picture->stride);
        size_t at = out->size;
        if (may_reuse && checksum == band->checksum)
            buf_add(out, last.deflated.data + band->at, band->size);
        else
            band->adler = deflate_band(out, picture, top, count);
        *band = (struct band){checksum, band->adler, at - start, out->size - at};
        adler = join_adlers(adler, band->adler, (size_t)count * filtered_row_bytes(picture));
    }
    buf_truncate(&last.deflated, 0);
    buf_add(&last.deflated, out->data + start, out->size - start);
    buf_add(out, empty_last_block, sizeof(empty_last_block));
    add_number(out, adler);
}

/* Returns where the chunk starts, for end_chunk(). */
static size_t begin_chunk(struct buf *out, const char *type)
{
    size_t start = out->size;
    add_number(out, 0);
    buf_add_text(out, type);
    return start;
}

static void end_chunk(struct buf *out, size_t start)
{
    size_t data_size = out->size - start - 8;
    uint32_t length = htobe32((uint32_t)data_size);
    memcpy(out->data + start, &length, sizeof(length));
    add_number(out, crc32_gzip_refl(0, (const uint8_t *)out->data + start + 4, data_size + 4));
}

void png_encode(struct buf *out, const struct picture *picture)
{
    static const uint8_t plain_rgb[] = {8, 2, 0, 0, 0};
    buf_add_text(out, "\x89PNG\r\n\x1a\n");

    size_t chunk = begin_chunk(out, "IHDR");
    add_number(out, (uint32_t)picture->width);
    add_number(out, (uint32_t)picture->height);
    buf_add(out, plain_rgb, sizeof(plain_rgb));
    end_chunk(out, chunk);

    chunk = begin_chunk(out, "IDAT");
    deflate_rows(out, picture);
    end_chunk(out, chunk);

    end_chunk(out, begin_chunk(out, "IEND"));
}

void png_cut(struct buf *out, const struct buf *png, struct box box)
{
    uint32_t width;
    memcpy(&width, png->data + WIDTH_AT, sizeof(width));
    size_t row_bytes = 1 + (size_t)be32toh(width) * PIXEL_RGB;
    size_t cut_bytes = (size_t)(box.x1 - box.x0) * PIXEL_RGB;
    AUTO_FREE uint8_t *row = xalloc(row_bytes);
    AUTO_FREE struct inflate_state *state = xalloc(sizeof(*state));
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)png->data + DATA_AT;
    state->avail_in = (uint32_t)(png->size - DATA_AT);
    buf_reserve(out, cut_bytes * (size_t)(box.y1 - box.y0));
    for (int y = 0; y < box.y1; y++) {
        state->next_out = row;
        state->avail_out = (uint32_t)row_bytes;
        int status = isal_inflate(state);
        assert(status == ISAL_DECOMP_OK && state->avail_out == 0);
        if (y >= box.y0)
            buf_add(out, row + 1 + (size_t)box.x0 * PIXEL_RGB, cut_bytes);
    }
}
