/* Frames: the pictures that a client has been shown, to which its points refer.
 * A frame that is returned here is lent until the next one is made. */
#pragma once

#include "actors/guest/driver/screen/view.h"
#include "proto/limits.h"

#define LIMIT_FRAMES 64

/* The newest capture's pixels are always kept, and older ones while they fit in this. */
#define LIMIT_FRAME_BYTES MIB

/* Stands for the screen itself, where a point needs no picture. */
#define FRAME_ID_SCREEN "screen"

struct frame {
    char id[40];
    char parent_id[40]; /* empty unless it is a crop */
    struct box box;     /* its part of `pixels` */
    struct placement place;
    int screen_width, screen_height;
    int64_t captured_us;
    struct pixels *pixels; /* private */
};

/* Forgets all frames. New ids differ from those of the sandboxes that this one has replaced. */
void frames_begin_life(int renewals);

/* The frame of that id, or the latest for NULL. NULL, with ERROR_STALE_FRAME, if there is none or
 * the screen's size has changed since. `err` may be NULL. */
const struct frame *frames_find(const char *id, struct error *err);

/* Each makes the latest frame, and encodes it into `image`. `region` is in the parent's pixels. */
const struct frame *frames_capture(struct image *image, struct error *err);
const struct frame *frames_crop(const struct frame *parent, struct box region, struct image *image,
                                struct error *err);

/* The part of the screen that a box of the frame shows. */
struct box frame_box_to_screen(const struct frame *frame, struct box box);

/* The protocol's frame fields, as a new object. */
json_t *frame_describe(const struct frame *frame);

static inline int frame_width(const struct frame *frame)
{
    return frame->box.x1 - frame->box.x0;
}

static inline int frame_height(const struct frame *frame)
{
    return frame->box.y1 - frame->box.y0;
}
