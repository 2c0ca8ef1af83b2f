#include "actors/computer/ops/boot.h"

#include "actors/computer/await.h"
#include "actors/computer/helper_request.h"
#include "actors/computer/picture.h"
#include "actors/computer/ready.h"
#include "actors/computer/record/recorder.h"
#include "actors/computer/task/started.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/loop/loop.h"
#include "proto/base64.h"

#define LIMIT_DRAW_MS 10000
#define FIRST_DRAW_PAUSE_MS 10
#define LIMIT_DRAW_PAUSE_MS 500
#define LIMIT_WARM_SETTLE_MS 5000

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

/* The helper then makes the warm image, and restores the spare. */
static bool tell_ready(const struct boot *boot, json_t *warnings, struct error *err)
{
    if (!helper_takes_requests() ||
        !(json_get_bool(boot->plan, "warm") || json_get_bool(boot->plan, "spare")))
        return true;
    json_auto_t *answer = helper_request("ready", NULL, err);
    json_array_extend(warnings, json_object_get(answer, "warnings"));
    uplink_set("spares", json_integer(json_get_bool(answer, "spares")));
    uplink_report();
    return answer != NULL;
}

/* An app goes on drawing for a while after it is ready. */
static bool await_rest(struct error *err)
{
    AUTO_RESPONSE struct response response = {0};
    json_auto_t *settling = JSON_OBJECT({"ms", json_integer(0)}, {"settle", json_true()},
                                        {"settle_ms", json_integer(LIMIT_WARM_SETTLE_MS)});
    if (!await_drawing(&response, err))
        return false;
    connection_ask(&(struct request_spec){.tool = "computer_wait", .body = settling}, &response);
    return !await_interrupted(err);
}

/* What the app still does, every copy would do again. */
static bool keep_warm(const struct boot *boot, json_t *warnings, struct error *err)
{
    if (!await_rest(err))
        return false;
    uplink_set_phase("keeping the computer warm");
    return tell_ready(boot, warnings, err);
}

static bool set_up(const struct boot *boot, json_t *warnings, struct error *err)
{
    AUTO_RESPONSE struct response shot = {0};
    if (!boot->keep_warm && !(await_drawing(&shot, err) && tell_ready(boot, warnings, err)))
        return false;
    uplink_set_phase("playing the task's setup");
    return started_set_up(err);
}

/* A snapshot is restored as it was, be its app closed or its screen blank. */
bool boot_await(const struct boot *boot, json_t *warnings, struct response *shot, struct error *err)
{
    json_t *options = json_object_get(boot->plan, "screenshot");
    bool sets_up = boot->sets_up && started_has_setup();
    bool told = boot->keep_warm || sets_up; /* a warm image is of the moment before any setup */
    bool shows_task = !boot->restored && !told && json_object_get(boot->plan, "task");
    if ((!boot->restored && !ready_await(boot->deadline_ms, err)) ||
        (shows_task && !await_rest(err)) || (boot->keep_warm && !keep_warm(boot, warnings, err)) ||
        (sets_up && !set_up(boot, warnings, err)) || (boot->record && !recorder_start(err)))
        return false;
    bool shown = boot->restored
                     ? take_screenshot(options, 0, shot) ||
                           error_set(err, ERROR_FAILED, "its screenshot failed: %s", shot->err.text)
                     : await_drawing(shot, err) && apply_options(options, shot, err);
    return shown && (told || tell_ready(boot, warnings, err));
}

bool boot_is_of_copy(const json_t *plan)
{
    return json_object_get(json_object_get(plan, "source"), "snapshot_id") != NULL;
}
