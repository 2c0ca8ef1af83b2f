/* From a client's coordinates to pixels. What lies outside the frame is refused, never clamped. */
#pragma once

#include "actors/guest/driver/screen/frames.h"

struct space {
    const struct frame *frame;
    int norm_scale; /* 0 where coordinates are the frame's pixels */
};

/* Reads `frame_id`, `space` and `norm_scale`. The space is valid until the next frame is made. */
bool space_choose(struct space *space, const json_t *arguments, struct error *err);

/* The point on the screen. */
bool space_point(const struct space *space, double x, double y, struct point *point,
                 struct error *err);

/* The box in the frame's pixels, from a list of four numbers. */
bool space_region(const struct space *space, const json_t *region, struct box *box,
                  struct error *err);
