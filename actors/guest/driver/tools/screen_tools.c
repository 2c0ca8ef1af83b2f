/* The tools that only look or wait. */
#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/screen/space.h"
#include "actors/guest/driver/tools/tool.h"
#include "proto/text.h"

#define DEFAULT_WAIT_MS 1000

static bool plan_screenshot(struct plan *plan, const json_t *arguments, struct error *err)
{
    if (json_object_get(arguments, "frame_id") && !json_object_get(arguments, "region"))
        return error_set(err, ERROR_INVALID_ARGUMENT,
                         "frame_id names the frame to crop, so it needs a region");
    return image_choose_format(&plan->image, arguments, err);
}

static const struct frame *crop(struct image *image, const json_t *arguments, struct error *err)
{
    struct space space;
    struct box region;
    if (!space_choose(&space, arguments, err) ||
        !space_region(&space, json_object_get(arguments, "region"), &region, err))
        return NULL;
    return frames_crop(space.frame, region, image, err);
}

static bool take_screenshot(struct plan *plan, const json_t *arguments, struct error *err)
{
    const struct frame *frame = json_object_get(arguments, "region")
                                    ? crop(&plan->image, arguments, err)
                                    : frames_capture(&plan->image, err);
    if (!frame)
        return false;
    buf_format(&plan->summary, "Frame %s is %dx%d", frame->id, frame_width(frame),
               frame_height(frame));
    if (frame->parent_id[0])
        buf_format(&plan->summary, ", cut from %s", frame->parent_id);
    json_object_update_new(plan->result, frame_describe(frame));
    return true;
}

static bool plan_zoom(struct plan *plan, const json_t *arguments, struct error *err)
{
    return image_choose_format(&plan->image, arguments, err);
}

static bool take_zoom(struct plan *plan, const json_t *arguments, struct error *err)
{
    struct space space;
    struct box box;
    AUTO_VIEW struct view view = {.place = PLACEMENT_WHOLE_SCREEN};
    if (!space_choose(&space, arguments, err) ||
        !space_region(&space, json_object_get(arguments, "region"), &box, err) ||
        !capture_screen(&view.picture, err))
        return false;
    box = frame_box_to_screen(space.frame, box);
    double factor = MIN((double)view.picture.width / (box.x1 - box.x0),
                        (double)view.picture.height / (box.y1 - box.y0));
    if (!view_shape(&view, box, factor, &plan->image, err))
        return false;
    image_encode(&plan->image, &view.picture);
    buf_format(&plan->summary, "Enlarged %.3g times; points still refer to the frame before",
               1 / view.place.step_x);
    JSON_PUT(plan->result, {"width", json_integer(view.picture.width)},
             {"height", json_integer(view.picture.height)},
             {"screen_region", JSON_ARRAY(json_integer(box.x0), json_integer(box.y0),
                                          json_integer(box.x1), json_integer(box.y1))},
             {"captured_at", json_text(text_timestamp(loop_epoch_us(), 6).text)});
    return true;
}

static bool plan_wait(struct plan *plan, const json_t *arguments, UNUSED struct error *err)
{
    plan->wait_ms = (int)json_get_int(arguments, "ms", DEFAULT_WAIT_MS);
    buf_format(&plan->summary, "Waited %d ms", plan->wait_ms);
    JSON_PUT(plan->result, {"waited_ms", json_integer(plan->wait_ms)});
    return true;
}

const struct tool screen_tools[] = {
    {"computer_screenshot", plan_screenshot, take_screenshot},
    {"computer_zoom", plan_zoom, take_zoom},
    {"computer_wait", plan_wait},
    {0},
};
