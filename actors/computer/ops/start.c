/* From a plan to a drawn desktop. Each step may be run again by a new actor. */
#include "proto/ops/start.h"
#include "actors/computer/await.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/picture.h"
#include "actors/computer/ready.h"
#include "actors/computer/record/recorder.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/loop/loop.h"
#include "proto/base64.h"
#include "proto/calls.h"
#include "proto/text.h"

#define LIMIT_DRAW_MS 10000
#define FIRST_DRAW_PAUSE_MS 10
#define LIMIT_DRAW_PAUSE_MS 500

static json_t *make_plan(const json_t *arguments)
{
    json_t *plan = JSON_OBJECT({"computer_id", json_string(journal_computer_id())});
    JSON_COPY_MEMBERS(plan, arguments, "source", "provider", "base", "network", "timezone",
                      "locale");
    struct screen screen;
    if (screen_parse(json_get_text(arguments, "screen", NULL), &screen))
        JSON_PUT(plan, {"screen", JSON_OBJECT({"width", json_integer(screen.width)},
                                              {"height", json_integer(screen.height)})});
    return plan;
}

static bool is_blank(const struct response *shot)
{
    AUTO_BUF struct buf png = {0};
    return base64_decode(&png, shot->images.data, shot->images.size) &&
           picture_is_blank(png.data, png.size);
}

static bool take_screenshot(json_t *options, int64_t timeout_ms, struct response *shot)
{
    json_auto_t *none = json_object();
    return connection_ask(&(struct request_spec){.tool = "computer_screenshot",
                                                 .body = options ? options : none,
                                                 .timeout_ms = timeout_ms},
                          shot);
}

/* Leaves the latest screenshot in `shot`, blank or not. It fails only if there is none. */
static bool await_drawing(struct response *shot, struct error *err)
{
    uplink_set_phase("waiting for the desktop to draw");
    int64_t deadline_ms = loop_now_ms() + LIMIT_DRAW_MS;
    if (!take_screenshot(NULL, LIMIT_DRAW_MS, shot))
        return error_set(err, ERROR_FAILED, "its first screenshot failed: %s", shot->err.text);
    for (int64_t pause_ms = FIRST_DRAW_PAUSE_MS; is_blank(shot); pause_ms *= 2) {
        pause_ms = MIN(pause_ms, LIMIT_DRAW_PAUSE_MS);
        AUTO_RESPONSE struct response next = {0};
        if (loop_now_ms() + pause_ms >= deadline_ms || !await_pause(pause_ms, NULL) ||
            !take_screenshot(NULL, MAX(deadline_ms - loop_now_ms(), 1), &next))
            break;
        response_free(shot);
        *shot = next;
        next = (struct response){0};
    }
    return !await_interrupted(err);
}

static bool apply_options(json_t *options, struct response *shot, struct error *err)
{
    return json_object_size(options) == 0 || take_screenshot(options, 0, shot) ||
           error_set(err, ERROR_FAILED, "its screenshot failed: %s", shot->err.text);
}

static bool make_usable(json_t *arguments, struct reply *reply)
{
    struct error *err = &reply->err;
    json_t *options = json_object_get(arguments, "screenshot");
    int64_t deadline_ms = loop_now_ms() + ready_limit_ms();
    AUTO_RESPONSE struct response shot = {0};
    uplink_set_phase("waiting for the computer's driver");
    if (!connection_greet(ready_limit_ms(), err))
        return error_set(err, ERROR_FAILED, "its driver failed: %s", err->text);
    if (!request_needs(fields_need(op_start.arguments.members, arguments), false, reply) ||
        !ready_await(deadline_ms, err) ||
        (json_get_bool(arguments, "record") && !recorder_start(err)) ||
        !await_drawing(&shot, err) || !apply_options(options, &shot, err))
        return false;
    /* A refused screenshot costs the image, not the computer. The driver's text says why. */
    json_auto_t *frame = request_deliver(&shot, options, reply);
    json_object_set(reply->result, "screenshot",
                    json_get_bool(shot.body, "isError") ? json_null() : frame);
    return true;
}

bool serve_start(json_t *arguments, struct reply *reply)
{
    static const char *const facts[] = {COMPUTER_FACTS};
    journal->from_request =
        text_is(json_get_text(json_object_get(arguments, "source"), "kind", ""), "request");
    uplink_set_phase("deploying the computer");
    json_auto_t *plan = make_plan(arguments);
    const json_t *address = helper_bring_up(plan, &reply->err);
    if (!address)
        return false;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        JSON_PUT(reply->result, {facts[i], json_text(json_get_text(address, facts[i], NULL))});
    if (json_array_size(json_object_get(address, "warnings")) > 0)
        JSON_COPY_MEMBERS(reply->result, address, "warnings");
    if (make_usable(arguments, reply))
        return true;
    JSON_PUT(reply->details, {"provider_id", json_text(json_get_text(address, "provider", NULL))});
    return !await_interrupted(&reply->err) &&
           error_prefix(&reply->err, "The computer came up but carrel could not use it");
}
