/* One H.264 track as a complete MP4 file, with its index in front so that it plays as it loads. */
#pragma once

#include "proto/buf.h"

/* A zeroed one, with its size then set, is empty. */
struct mp4 {
    int width, height;
    size_t frames;
    int64_t first_ms, last_ms;
    struct buf sps, pps, media;
    struct buf durations, sizes; /* the rows of the two tables */
};

/* Adds a frame in Annex B form. The first must be the only key frame, and bring its parameter sets.
 * Times are made to rise. */
void mp4_add_frame(struct mp4 *mp4, const uint8_t *bytes, size_t size, int64_t time_ms);

/* Appends the file, whose last frame lasts `last_duration_ms`. There must be a frame. */
void mp4_write(const struct mp4 *mp4, int last_duration_ms, struct buf *out);

/* Leaves it zeroed. */
void mp4_free(struct mp4 *mp4);
