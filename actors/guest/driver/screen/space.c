#include "actors/guest/driver/screen/space.h"

#include <math.h>

#include "actors/guest/driver/settings.h"
#include "proto/text.h"

bool space_choose(struct space *space, const json_t *arguments, struct error *err)
{
    space->frame = frames_find(json_get_text(arguments, "frame_id", NULL), err);
    if (!space->frame)
        return false;
    bool is_norm = text_is(
        json_get_text(arguments, "space", settings.default_space_is_norm ? "norm" : "frame"),
        "norm");
    space->norm_scale =
        is_norm ? (int)json_get_int(arguments, "norm_scale", settings.default_norm_scale) : 0;
    return true;
}

static double to_pixels(const struct space *space, double value, int side)
{
    return space->norm_scale ? value * side / space->norm_scale : value;
}

/* A pixel of a shrunken frame stands for the screen's pixel at its middle. A norm value is finer.
 */
static int to_screen(const struct space *space, double value, int side, double origin, double step)
{
    if (!space->norm_scale)
        return (int)ceil(origin + (floor(value) + 0.5) * step) - 1;
    return MIN((int)(origin + to_pixels(space, value, side) * step),
               (int)lround(origin + side * step) - 1);
}

static bool is_inside(const struct space *space, double value, int side)
{
    return value >= 0 && (space->norm_scale ? value <= space->norm_scale : value < side);
}

static bool refuse(const struct space *space, const char *what, struct error *err)
{
    const struct frame *frame = space->frame;
    if (space->norm_scale)
        return error_set(err, ERROR_OUT_OF_BOUNDS, "%s is outside the norm space, 0 to %d", what,
                         space->norm_scale);
    return error_set(err, ERROR_OUT_OF_BOUNDS, "%s is outside frame %s, which is %dx%d%s", what,
                     frame->id, frame_width(frame), frame_height(frame),
                     frame->parent_id[0] ? "; it is a crop, so count from its own corner, or take "
                                           "a whole screenshot"
                                         : "");
}

bool space_point(const struct space *space, double x, double y, struct point *point,
                 struct error *err)
{
    int width = frame_width(space->frame), height = frame_height(space->frame);
    if (!is_inside(space, x, width) || !is_inside(space, y, height)) {
        AUTO_FREE char *what = xformat("the point (%g, %g)", x, y);
        return refuse(space, what, err);
    }
    struct placement place = space->frame->place;
    point->x = to_screen(space, x, width, place.x, place.step_x);
    point->y = to_screen(space, y, height, place.y, place.step_y);
    return true;
}

bool space_region(const struct space *space, const json_t *region, struct box *box,
                  struct error *err)
{
    double given[4];
    for (size_t i = 0; i < COUNT_OF(given); i++)
        given[i] = json_number_value(json_array_get(region, i));
    int width = frame_width(space->frame), height = frame_height(space->frame);
    double x0 = floor(to_pixels(space, given[0], width));
    double y0 = floor(to_pixels(space, given[1], height));
    double x1 = ceil(to_pixels(space, given[2], width));
    double y1 = ceil(to_pixels(space, given[3], height));
    AUTO_FREE char *what =
        xformat("the region [%g, %g, %g, %g]", given[0], given[1], given[2], given[3]);
    if (x0 >= x1 || y0 >= y1)
        return error_set(err, ERROR_OUT_OF_BOUNDS,
                         "%s is empty; give two corners, [x0, y0, x1, y1], not a size", what);
    if (x0 < 0 || y0 < 0 || x1 > width || y1 > height)
        return refuse(space, what, err);
    *box = (struct box){(int)x0, (int)y0, (int)x1, (int)y1};
    return true;
}
