/* JPEG, by libjpeg-turbo. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "proto/buf.h"

void jpeg_encode(struct buf *out, const struct picture *picture, int quality);
