/* Shots of the screen in, finished segments out. A segment is built in memory and appears whole. */
#pragma once

#include "actors/guest/record/h264.h"
#include "actors/guest/record/mp4.h"
#include "proto/json.h"

struct film {
    /* Set by the owner; the rest starts zeroed. */
    const char *id; /* also the segments' folder, in the working folder */
    int fps, max_edge;
    int64_t epoch_ms;                    /* the moment from which the times of shots count */
    void (*on_segment)(json_t *segment); /* gets its manifest entry, and that reference */

    int canvas_width, canvas_height;
    struct planes planes;
    struct h264 *encoder;
    struct mp4 mp4;
    int finished; /* segments */
    size_t bytes; /* of all frames */
};

/* These fail with ERROR_LIMIT_EXCEEDED when the disk is nearly full. */
bool film_add(struct film *film, const struct canvas *canvas, struct rows changed, int64_t time_ms,
              struct error *err);
bool film_finish_segment(struct film *film, struct error *err);

void film_free(struct film *film);
