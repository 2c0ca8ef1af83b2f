/* Pictures at another size. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "proto/buf.h"

/* Gives that part of a picture as RGB, in `store`, which must be empty. Shrinking averages all the
 * pixels, so that no thin line is lost. */
struct picture resize_picture(struct buf *store, const struct picture *from, struct box part,
                              int width, int height);
