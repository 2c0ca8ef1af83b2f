#include "actors/guest/driver/screen/view.h"

#include <math.h>

#include <xcb/xfixes.h>

#include "actors/guest/driver/screen/resize.h"
#include "actors/guest/x11/x11.h"

struct placement placement_of_part(struct placement whole, struct box part)
{
    whole.x += part.x0 * whole.step_x;
    whole.y += part.y0 * whole.step_y;
    return whole;
}

struct point placement_find(struct placement place, struct point on_screen)
{
    return (struct point){(int)floor((on_screen.x + 0.5 - place.x) / place.step_x),
                          (int)floor((on_screen.y + 0.5 - place.y) / place.step_y)};
}

/* `over` is ARGB, with its alpha multiplied in. */
static void blend(uint8_t *rgb, uint32_t over)
{
    uint32_t clear = 255 - (over >> 24);
    for (int i = 0; i < PIXEL_RGB; i++)
        rgb[i] = (uint8_t)MIN((over >> (16 - 8 * i) & 0xff) + rgb[i] * clear / 255, 255);
}

/* It keeps its size, so that it can be seen in a small picture. */
static bool draw_pointer(struct view *view, struct error *err)
{
    if (!x11_has_extension(&xcb_xfixes_id))
        return error_set(err, ERROR_UNSUPPORTED, "the X server lacks XFIXES, so hides the pointer");
    free(X11_REPLY(xcb_xfixes_query_version(x11(), 2, 0)));
    AUTO_FREE xcb_xfixes_get_cursor_image_reply_t *cursor =
        X11_REPLY(xcb_xfixes_get_cursor_image(x11()));
    if (!cursor)
        return error_set(err, ERROR_DEVICE_UNAVAILABLE,
                         "the X server gave no picture of the pointer");
    const uint32_t *pixels = xcb_xfixes_get_cursor_image_cursor_image(cursor);
    struct point tip = placement_find(view->place, (struct point){cursor->x, cursor->y});
    int left = tip.x - cursor->xhot, top = tip.y - cursor->yhot;
    for (int y = MAX(top, 0); y < MIN(top + cursor->height, view->picture.height); y++) {
        uint8_t *row = (uint8_t *)view->store.data + (size_t)y * view->picture.stride;
        for (int x = MAX(left, 0); x < MIN(left + cursor->width, view->picture.width); x++)
            blend(row + (size_t)x * PIXEL_RGB, pixels[(y - top) * cursor->width + x - left]);
    }
    return true;
}

static double scale_of(const struct image *image)
{
    return image->scale > 0 ? image->scale : 1;
}

bool view_shape(struct view *view, struct box part, double factor, const struct image *image,
                struct error *err)
{
    int old_width = part.x1 - part.x0, old_height = part.y1 - part.y0;
    int width = MAX((int)lround(old_width * factor * scale_of(image)), 1);
    int height = MAX((int)lround(old_height * factor * scale_of(image)), 1);
    AUTO_BUF struct buf old_store = buf_move(&view->store);
    view->picture = resize_picture(&view->store, &view->picture, part, width, height);
    view->place = placement_of_part(view->place, part);
    view->place.step_x *= (double)old_width / width;
    view->place.step_y *= (double)old_height / height;
    return !image->pointer || draw_pointer(view, err);
}

bool view_is_plain(const struct image *image)
{
    return scale_of(image) == 1 && !image->pointer;
}

void view_free(struct view *view)
{
    buf_free(&view->store);
}
