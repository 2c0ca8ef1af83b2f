#include "actors/guest/driver/screen/frames.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>

#include <bsd/sys/queue.h>

#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/screen/png.h"
#include "actors/runtime/loop/loop.h"
#include "proto/text.h"

/* One picture, shared by its crops and by equal captures that follow it. */
struct pixels {
    TAILQ_ENTRY(pixels) link;
    struct buf png;
};

static struct frame ring[LIMIT_FRAMES];
static uint64_t frame_count;
static char id_prefix[16];
static TAILQ_HEAD(pixels_list, pixels) kept = TAILQ_HEAD_INITIALIZER(kept); /* newest first */

static void drop_pixels(struct pixels *pixels)
{
    for (size_t i = 0; i < LIMIT_FRAMES; i++)
        if (ring[i].pixels == pixels)
            ring[i].pixels = NULL;
    TAILQ_REMOVE(&kept, pixels, link);
    buf_free(&pixels->png);
    free(pixels);
}

static void drop_old_pixels(void)
{
    size_t bytes = 0, count = 0;
    struct pixels *pixels, *next;
    TAILQ_FOREACH_SAFE (pixels, &kept, link, next) {
        bytes += count++ > 0 ? pixels->png.size : 0;
        if (bytes > LIMIT_FRAME_BYTES || count > LIMIT_FRAMES)
            drop_pixels(pixels);
    }
}

static struct pixels *keep_pixels(const struct buf *png)
{
    struct pixels *pixels = TAILQ_FIRST(&kept);
    if (pixels && pixels->png.size == png->size &&
        memcmp(pixels->png.data, png->data, png->size) == 0)
        return pixels;
    pixels = xalloc(sizeof(*pixels));
    buf_add(&pixels->png, png->data, png->size); /* a copy has no spare room */
    TAILQ_INSERT_HEAD(&kept, pixels, link);
    drop_old_pixels();
    return pixels;
}

void frames_begin_life(int renewals)
{
    while (!TAILQ_EMPTY(&kept))
        drop_pixels(TAILQ_FIRST(&kept));
    memset(ring, 0, sizeof(ring));
    frame_count = 0;
    id_prefix[0] = '\0';
    if (renewals > 0)
        snprintf(id_prefix, sizeof(id_prefix), "r%d", renewals);
}

static const struct frame *add_frame(struct frame frame)
{
    snprintf(frame.id, sizeof(frame.id), "%sf%" PRIu64, id_prefix, ++frame_count);
    ring[frame_count % LIMIT_FRAMES] = frame;
    /* Dropped pictures leave holes in the heap, which malloc alone would never give back. */
    if (frame_count % LIMIT_FRAMES == 0)
        malloc_trim(0);
    return &ring[frame_count % LIMIT_FRAMES];
}

static struct frame whole_screen(void)
{
    return (struct frame){
        .id = FRAME_ID_SCREEN,
        .box = {0, 0, capture_width(), capture_height()},
        .place = PLACEMENT_WHOLE_SCREEN,
        .screen_width = capture_width(),
        .screen_height = capture_height(),
    };
}

static const struct frame *look_up(const char *id)
{
    static struct frame screen;
    if (text_is(id, FRAME_ID_SCREEN)) {
        screen = whole_screen();
        return &screen;
    }
    if (!id)
        return frame_count > 0 ? &ring[frame_count % LIMIT_FRAMES] : NULL;
    for (size_t i = 0; i < LIMIT_FRAMES; i++)
        if (ring[i].id[0] && text_is(ring[i].id, id))
            return &ring[i];
    return NULL;
}

const struct frame *frames_find(const char *id, struct error *err)
{
    const struct frame *frame = look_up(id);
    if (!frame && !id)
        error_fill(err, ERROR_STALE_FRAME, "there is no frame yet; take a screenshot first");
    else if (!frame)
        error_fill(err, ERROR_STALE_FRAME,
                   "frame %.40s is not among the newest %d (LIMIT_FRAMES), or is from before a "
                   "reset; take a new screenshot",
                   id, LIMIT_FRAMES);
    else if (frame->screen_width != capture_width() || frame->screen_height != capture_height())
        error_fill(err, ERROR_STALE_FRAME,
                   "the screen's size has changed since frame %s; take a new screenshot",
                   frame->id);
    else
        return frame;
    return NULL;
}

/* The view has the frame's pixels. They are kept as they are shown, so that a crop is a part of
 * that. */
static const struct frame *add_with_own_pixels(struct frame frame, struct view *view,
                                               struct image *image, struct error *err)
{
    const struct picture *picture = &view->picture;
    if (!view_is_plain(image) &&
        !view_shape(view, (struct box){0, 0, picture->width, picture->height}, 1, image, err))
        return NULL;
    frame.box = (struct box){0, 0, picture->width, picture->height};
    frame.place = view->place;
    image_encode(image, picture);

    AUTO_BUF struct buf lossless = {0};
    if (image->jpeg_quality)
        png_encode(&lossless, picture);
    frame.pixels = keep_pixels(image->jpeg_quality ? &lossless : &image->bytes);
    return add_frame(frame);
}

const struct frame *frames_capture(struct image *image, struct error *err)
{
    AUTO_VIEW struct view view = {.place = PLACEMENT_WHOLE_SCREEN};
    if (!capture_screen(&view.picture, err))
        return NULL;
    struct frame frame = whole_screen();
    frame.captured_us = loop_epoch_us();
    return add_with_own_pixels(frame, &view, image, err);
}

const struct frame *frames_crop(const struct frame *parent, struct box region, struct image *image,
                                struct error *err)
{
    if (!parent->pixels)
        return error_null(
            err, ERROR_STALE_FRAME,
            "the pixels of frame %s are not kept (LIMIT_FRAME_BYTES); take a new screenshot "
            "and crop that",
            parent->id);
    struct frame frame = *parent;
    memcpy(frame.parent_id, parent->id, sizeof(frame.parent_id));
    frame.box = (struct box){parent->box.x0 + region.x0, parent->box.y0 + region.y0,
                             parent->box.x0 + region.x1, parent->box.y0 + region.y1};
    frame.place = placement_of_part(parent->place, region);
    AUTO_VIEW struct view view = {.place = frame.place};
    png_cut(&view.store, &frame.pixels->png, frame.box);
    view.picture =
        (struct picture){(const uint8_t *)view.store.data, PIXEL_RGB, frame_width(&frame),
                         frame_height(&frame), (size_t)frame_width(&frame) * PIXEL_RGB};
    if (!view_is_plain(image))
        return add_with_own_pixels(frame, &view, image, err);
    image_encode(image, &view.picture);
    return add_frame(frame);
}

struct box frame_box_to_screen(const struct frame *frame, struct box box)
{
    struct placement place = frame->place;
    return (struct box){
        (int)lround(place.x + box.x0 * place.step_x), (int)lround(place.y + box.y0 * place.step_y),
        (int)lround(place.x + box.x1 * place.step_x), (int)lround(place.y + box.y1 * place.step_y)};
}

json_t *frame_describe(const struct frame *frame)
{
    return JSON_OBJECT(
        {"frame_id", json_text(frame->id)}, {"width", json_integer(frame_width(frame))},
        {"height", json_integer(frame_height(frame))},
        {"display",
         JSON_OBJECT({"width", json_integer(frame->screen_width)},
                     {"height", json_integer(frame->screen_height)}, {"scale", json_real(1.0)})},
        {"captured_at", json_text(text_timestamp(frame->captured_us, 6).text)},
        {"parent_frame_id", json_string(frame->parent_id[0] ? frame->parent_id : NULL)});
}
