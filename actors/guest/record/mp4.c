#include "actors/guest/record/mp4.h"

#include <endian.h>

#define TIMESCALE 1000 /* times are milliseconds */
#define FIXED_ONE 0x10000u
#define NAL_SPS 7
#define NAL_PPS 8

#define put_words(out, ...)                                                                        \
    put_list(out, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

static void put_list(struct buf *out, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buf_add(out, &(uint32_t){htobe32(words[i])}, sizeof(uint32_t));
}

static void put_short(struct buf *out, size_t number)
{
    buf_add(out, &(uint16_t){htobe16((uint16_t)number)}, sizeof(uint16_t));
}

static void put_zeros(struct buf *out, size_t size)
{
    memset(buf_reserve(out, size), 0, size);
    buf_commit(out, size);
}

static void put_identity_matrix(struct buf *out)
{
    put_words(out, FIXED_ONE, 0, 0, 0, FIXED_ONE, 0, 0, 0, 0x40000000);
}

static void patch_word(struct buf *out, size_t at, size_t number)
{
    memcpy(out->data + at, &(uint32_t){htobe32((uint32_t)number)}, sizeof(uint32_t));
}

static size_t open_box(struct buf *out, const char *type)
{
    size_t start = out->size;
    put_words(out, 0);
    buf_add_text(out, type);
    return start;
}

static void close_box(struct buf *out, size_t start)
{
    patch_word(out, start, out->size - start);
}

/* A box that holds only words, the first of them its version and flags. */
#define put_box(out, type, ...)                                                                    \
    do {                                                                                           \
        size_t start_ = open_box(out, type);                                                       \
        put_words(out, __VA_ARGS__);                                                               \
        close_box(out, start_);                                                                    \
    } while (0)

static void add_unit(struct mp4 *mp4, const uint8_t *unit, size_t size)
{
    int type = unit[0] & 0x1f;
    if (type == NAL_SPS || type == NAL_PPS) {
        struct buf *set = type == NAL_SPS ? &mp4->sps : &mp4->pps;
        if (set->size == 0)
            buf_add(set, unit, size);
        return;
    }
    put_words(&mp4->media, (uint32_t)size);
    buf_add(&mp4->media, unit, size);
}

void mp4_add_frame(struct mp4 *mp4, const uint8_t *bytes, size_t size, int64_t time_ms)
{
    static const uint8_t start_code[] = {0, 0, 1};
    const uint8_t *end = bytes + size, *next = memmem(bytes, size, start_code, sizeof(start_code));
    size_t size_before = mp4->media.size;
    while (next) {
        const uint8_t *unit = next + sizeof(start_code);
        next = memmem(unit, (size_t)(end - unit), start_code, sizeof(start_code));
        const uint8_t *unit_end = next ? next : end;
        while (unit_end > unit && unit_end[-1] == 0) /* the first byte of a long start code */
            unit_end--;
        if (unit_end > unit)
            add_unit(mp4, unit, (size_t)(unit_end - unit));
    }
    put_words(&mp4->sizes, (uint32_t)(mp4->media.size - size_before));
    if (mp4->frames++ == 0) {
        mp4->first_ms = time_ms;
    } else {
        time_ms = MAX(time_ms, mp4->last_ms + 1);
        put_words(&mp4->durations, 1, (uint32_t)(time_ms - mp4->last_ms));
    }
    mp4->last_ms = time_ms;
}

static void put_decoder_setup(struct buf *out, const struct mp4 *mp4)
{
    size_t box = open_box(out, "avcC");
    buf_add(out, "\x01", 1);
    buf_add(out, mp4->sps.data + 1, 3); /* profile, constraints, level */
    buf_add(out, "\xff\xe1", 2);        /* lengths have four bytes; one SPS */
    put_short(out, mp4->sps.size);
    buf_add(out, mp4->sps.data, mp4->sps.size);
    buf_add(out, "\x01", 1);
    put_short(out, mp4->pps.size);
    buf_add(out, mp4->pps.data, mp4->pps.size);
    close_box(out, box);
}

static void put_description(struct buf *out, const struct mp4 *mp4)
{
    const uint32_t dpi = 72 * FIXED_ONE;
    size_t list = open_box(out, "stsd");
    put_words(out, 0, 1);
    size_t entry = open_box(out, "avc1");
    put_words(out, 0, 1, 0, 0, 0, 0); /* data reference 1 */
    put_short(out, (size_t)mp4->width);
    put_short(out, (size_t)mp4->height);
    put_words(out, dpi, dpi, 0);
    put_short(out, 1);  /* frames in a sample */
    put_zeros(out, 32); /* the compressor's name */
    put_short(out, 24); /* bits in a pixel */
    put_short(out, 0xffff);
    put_decoder_setup(out, mp4);
    close_box(out, entry);
    close_box(out, list);
}

/* All frames make one chunk. Its offset is the last word of the index, to be patched. */
static void put_tables(struct buf *out, const struct mp4 *mp4, int last_duration_ms)
{
    const uint32_t frames = (uint32_t)mp4->frames;
    size_t tables = open_box(out, "stbl");
    put_description(out, mp4);
    size_t times = open_box(out, "stts");
    put_words(out, 0, frames);
    buf_add(out, buf_text(&mp4->durations), mp4->durations.size);
    put_words(out, 1, (uint32_t)last_duration_ms);
    close_box(out, times);
    put_box(out, "stss", 0, 1, 1);
    put_box(out, "stsc", 0, 1, 1, frames, 1);
    size_t sizes = open_box(out, "stsz");
    put_words(out, 0, 0, frames);
    buf_add(out, mp4->sizes.data, mp4->sizes.size);
    close_box(out, sizes);
    put_box(out, "stco", 0, 1, 0);
    close_box(out, tables);
}

static void put_media(struct buf *out, const struct mp4 *mp4, uint32_t duration, int last_ms)
{
    const uint32_t no_language = 0x55c40000; /* "und" */
    size_t media = open_box(out, "mdia");
    put_box(out, "mdhd", 0, 0, 0, TIMESCALE, duration, no_language);
    size_t handler = open_box(out, "hdlr");
    put_words(out, 0, 0);
    buf_add_text(out, "vide");
    put_zeros(out, 13); /* reserved, and an empty name */
    close_box(out, handler);

    size_t information = open_box(out, "minf");
    put_box(out, "vmhd", 1, 0, 0);
    size_t whereabouts = open_box(out, "dinf");
    size_t references = open_box(out, "dref");
    put_words(out, 0, 1);
    put_box(out, "url ", 1); /* in this very file */
    close_box(out, references);
    close_box(out, whereabouts);
    put_tables(out, mp4, last_ms);
    close_box(out, information);
    close_box(out, media);
}

static void put_index(struct buf *out, const struct mp4 *mp4, int last_duration_ms)
{
    const uint32_t duration = (uint32_t)(mp4->last_ms - mp4->first_ms + last_duration_ms);
    size_t movie = open_box(out, "moov");
    size_t header = open_box(out, "mvhd");
    put_words(out, 0, 0, 0, TIMESCALE, duration, FIXED_ONE, 0x01000000, 0, 0); /* rate, volume */
    put_identity_matrix(out);
    put_words(out, 0, 0, 0, 0, 0, 0, 2); /* the next track's number */
    close_box(out, header);

    size_t track = open_box(out, "trak");
    header = open_box(out, "tkhd");
    put_words(out, 3, 0, 0, 1, 0, duration, 0, 0, 0, 0); /* enabled; track 1 */
    put_identity_matrix(out);
    put_words(out, (uint32_t)mp4->width * FIXED_ONE, (uint32_t)mp4->height * FIXED_ONE);
    close_box(out, header);
    put_media(out, mp4, duration, last_duration_ms);
    close_box(out, track);
    close_box(out, movie);
}

void mp4_write(const struct mp4 *mp4, int last_duration_ms, struct buf *out)
{
    size_t start = open_box(out, "ftyp");
    buf_add_text(out, "isom");
    put_words(out, 0x200);
    buf_add_text(out, "isomiso2avc1mp41");
    close_box(out, start);
    put_index(out, mp4, last_duration_ms);

    size_t data = open_box(out, "mdat");
    patch_word(out, data - sizeof(uint32_t), out->size - start);
    buf_add(out, mp4->media.data, mp4->media.size);
    close_box(out, data);
}

void mp4_free(struct mp4 *mp4)
{
    buf_free(&mp4->sps);
    buf_free(&mp4->pps);
    buf_free(&mp4->media);
    buf_free(&mp4->durations);
    buf_free(&mp4->sizes);
    *mp4 = (struct mp4){0};
}
