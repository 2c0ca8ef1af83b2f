/* A part of the screen as a client is shown it: at some size, and perhaps with the pointer. */
#pragma once

#include "actors/guest/driver/screen/image.h"

/* Where a picture lies on the screen. */
struct placement {
    double x, y;           /* of its corner */
    double step_x, step_y; /* how many of the screen's pixels one of its own spans */
};

#define PLACEMENT_WHOLE_SCREEN ((struct placement){0, 0, 1, 1})

/* That of a part of the picture. */
struct placement placement_of_part(struct placement whole, struct box part);

/* The picture's pixel that shows a pixel of the screen. It may lie outside the picture. */
struct point placement_find(struct placement place, struct point on_screen);

struct view {
    struct picture picture;
    struct placement place;
    struct buf store; /* has the pixels, once they are no longer the first picture's */
};

/* Makes a view into that part of itself, `factor` times as large, and then as `image` asks. */
bool view_shape(struct view *view, struct box part, double factor, const struct image *image,
                struct error *err);

/* Whether `image` asks for the pixels as they are. */
bool view_is_plain(const struct image *image);

#define AUTO_VIEW __attribute__((cleanup(view_free)))
void view_free(struct view *view);
