#include "actors/guest/driver/inspect/inspect.h"

#include <math.h>

#include "actors/guest/driver/inspect/clipboard.h"
#include "actors/guest/driver/screen/space.h"
#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/x11/window.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/job.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_QUERY_BYTES 1024
#define ELEMENTS_MARGIN_MS 3000 /* beyond the program's own limit, before it is killed */

/* Turns the boxes of a list from the screen's pixels into the latest frame's. */
static json_t *in_latest_frame(json_t *result, const char *list_name)
{
    const struct frame *frame = frames_find(NULL, NULL);
    JSON_PUT(result, {"frame_id", json_string(frame ? frame->id : FRAME_ID_SCREEN)});
    const json_t *list = json_object_get(result, list_name);
    for (size_t i = 0; frame && i < json_array_size(list); i++) {
        const json_t *box = json_object_get(json_array_get(list, i), "box");
        for (size_t side = 0; side < json_array_size(box); side++) {
            json_t *number = json_array_get(box, side);
            double origin = side % 2 ? frame->place.y : frame->place.x;
            double step = side % 2 ? frame->place.step_y : frame->place.step_x;
            json_integer_set(number, lround((json_number_value(number) - origin) / step));
        }
    }
    return result;
}

static json_t *describe_window(const struct window *window, xcb_window_t focused)
{
    return JSON_OBJECT(
        {"id", json_format(WINDOW_ID_FORMAT, window->id)}, {"title", json_text(window->title)},
        {"class", json_text(window->class_name)}, {"instance", json_text(window->instance)},
        {"box", JSON_ARRAY(json_integer(window->x), json_integer(window->y),
                           json_integer(window->x + window->width),
                           json_integer(window->y + window->height))},
        {"focused", json_boolean(window->id == focused)},
        {"visible", json_boolean(window->visible)});
}

static json_t *answer_windows(UNUSED const json_t *params, struct error *err)
{
    if (!x11_open(err))
        return NULL;
    if (!x11_sync())
        return error_null(err, ERROR_DEVICE_UNAVAILABLE, "the X server does not answer");
    AUTO_WINDOWS struct window_list windows = {0};
    window_list_read(&windows);
    xcb_window_t focused = window_focused();
    json_t *list = json_array();
    for (size_t i = windows.count; i-- > 0;)
        if (windows.items[i].kind != WINDOW_DOCK && windows.items[i].kind != WINDOW_DESKTOP)
            json_array_append_new(list, describe_window(&windows.items[i], focused));
    return in_latest_frame(JSON_OBJECT({"windows", list}), "windows");
}

/* Where an action's points would lie on the screen. */
static json_t *answer_places(const json_t *params, struct error *err)
{
    struct space space;
    json_auto_t *places = json_array();
    const json_t *points = json_object_get(params, "points");
    if (!space_choose(&space, params, err))
        return NULL;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *given = json_array_get(points, i);
        struct point point;
        if (!space_point(&space, json_number_value(json_array_get(given, 0)),
                         json_number_value(json_array_get(given, 1)), &point, err))
            return NULL;
        json_array_append_new(places, JSON_ARRAY(json_integer(point.x), json_integer(point.y)));
    }
    return JSON_OBJECT({"points", json_incref(places)});
}

struct listing {
    struct exchange *exchange;
    struct job *job;
};

static void on_listed(void *arg, struct job_result *result)
{
    AUTO_FREE struct listing *listing = arg;
    json_auto_t *report = json_parse(result->out.data, result->out.size);
    AUTO_FREE char *last_words = text_last_line(buf_text(&result->err));
    struct error err;
    if (json_to_error(report, &err))
        reply_error(listing->exchange, &err);
    else if (job_succeeded(result) && report)
        reply_outcome(listing->exchange, in_latest_frame(json_incref(report), "elements"), NULL);
    else if (result->timed_out)
        reply_refusal(listing->exchange, ERROR_TIMEOUT,
                      "the desktop's bus did not answer within %d ms (LIMIT_ELEMENTS_MS); use a "
                      "screenshot instead",
                      LIMIT_ELEMENTS_MS);
    else
        reply_refusal(listing->exchange, ERROR_INTERNAL, "carrel-elements %s: %s",
                      child_ending(result->status).text, last_words);
}

static void on_hangup(void *arg)
{
    AUTO_FREE struct listing *listing = arg;
    job_cancel(listing->job);
    exchange_reply(listing->exchange, HTTP_NOCONTENT, NULL, NULL);
}

static void serve_elements(struct exchange *exchange, const json_t *params)
{
    const char *query = json_get_text(params, "query", "");
    if (strlen(query) > LIMIT_QUERY_BYTES) {
        reply_refusal(exchange, ERROR_INVALID_ARGUMENT,
                      "query is over %d bytes (LIMIT_QUERY_BYTES); give a few words",
                      LIMIT_QUERY_BYTES);
        return;
    }
    AUTO_FREE char *program = places_beside("carrel-elements");
    const struct job_spec spec = {
        .child.argv = (const char *const[]){program, query, NULL},
        .timeout_ms = LIMIT_ELEMENTS_MS + ELEMENTS_MARGIN_MS,
    };
    struct error err = {0};
    AUTO_FREE struct listing *listing = xalloc(sizeof(*listing));
    listing->exchange = exchange;
    listing->job = job_start(&spec, on_listed, listing, &err);
    if (listing->job)
        exchange_on_hangup(exchange, on_hangup, TAKE(listing));
    else
        reply_error(exchange, &err);
}

static const struct method methods[] = {
    {.name = "windows", .answer = answer_windows},
    {.name = "elements", .serve = serve_elements, .params = FIELDS({"query", FIELD_TEXT})},
    {.name = "places",
     .answer = answer_places,
     .params = FIELDS({"points", FIELD_LIST}, {"frame_id", FIELD_TEXT}, {"space", FIELD_TEXT},
                      {"norm_scale", FIELD_INT, AT_LEAST(1)})},
    {.name = "clipboard", .serve = clipboard_serve},
    {0},
};

void inspect_open(void)
{
    extension_add_own(methods);
}
