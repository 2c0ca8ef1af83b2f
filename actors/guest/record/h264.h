/* An H.264 encoder (OpenH264) for pictures of one size. Each picture gives its frame at once. */
#pragma once

#include "actors/guest/record/planes.h"
#include "proto/buf.h"
#include "proto/error.h"

struct h264;

struct h264 *h264_new(const struct planes *planes, int fps, struct error *err);

/* Appends one frame in Annex B form. A key frame brings its parameter sets. */
bool h264_encode(struct h264 *encoder, const struct planes *planes, bool key, struct buf *out,
                 struct error *err);

/* Takes NULL too. */
void h264_free(struct h264 *encoder);
