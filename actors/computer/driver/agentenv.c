#include <bsd/string.h>

#include "actors/computer/driver/driver.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/apps.h"
#include "actors/computer/ready.h"
#include "actors/runtime/loop/loop.h"
#include "proto/ops/act.h"
#include "proto/text.h"

static bool ask_readiness(UNUSED int64_t hold_ms, struct response *response)
{
    return connection_ask(
        &(struct request_spec){.path = READY_STATUS_PATH, .timeout_ms = LIMIT_STATUS_MS}, response);
}

static const json_t *choose_app(const json_t *apps, const char *wanted, struct error *err)
{
    AUTO_WORDS struct words names = {0};
    for (size_t i = 0; i < json_array_size(apps); i++) {
        const char *name = json_get_text(json_array_get(apps, i), "name", "");
        if (wanted ? text_is(wanted, name) : json_array_size(apps) == 1)
            return json_array_get(apps, i);
        words_add(&names, name);
    }
    AUTO_FREE char *list = words_join(words_list(&names), ", ");
    return error_null(err, ERROR_INVALID_REQUEST, "Give as app one of this computer's apps: %s.",
                      *list ? list : "it has none");
}

/* The app's own method does not wait. */
static bool launch(json_t *arguments, struct response *response, struct reply *reply)
{
    int64_t began_ms = loop_now_ms();
    json_auto_t *apps = apps_list("launch", reply);
    const json_t *app =
        apps ? choose_app(apps, json_get_text(arguments, "app", NULL), &reply->err) : NULL;
    AUTO_FREE char *path = apps_path(app, "/ext/computer-app/launch");
    json_auto_t *none = json_object();
    if (!app ||
        !request_make("launch", &(struct request_spec){.path = path, .body = none}, response,
                      reply) ||
        !apps_await_ready("launch", reply))
        return false;
    json_object_set(response->body, "app", json_object_get(app, "name"));
    JSON_PUT(response->body, {"ready_ms", json_integer(loop_now_ms() - began_ms)});
    return true;
}

static void release_input(int64_t timeout_ms)
{
    connection_tell(
        (struct request_spec){.tool = "computer_keyboard_up", .timeout_ms = timeout_ms});
    for (const char *const *button = field_named(action_members, "button")->choices; *button;
         button++) {
        json_auto_t *body = JSON_OBJECT({"button", json_string(*button)});
        AUTO_RESPONSE struct response response = {0};
        connection_ask(&(struct request_spec){.tool = "computer_pointer_up",
                                              .body = body,
                                              .timeout_ms = timeout_ms},
                       &response);
    }
}

static void pin_frame(const struct variant *action, json_t *arguments)
{
    const char *given = json_get_text(arguments, "frame_id", NULL);
    const char *meant = text_is(given, "screen") ? journal->operator_frame : journal->agent_frame;
    bool has_points = json_object_get(arguments, "x") || json_object_get(arguments, "path") ||
                      json_object_get(arguments, "region") || field_named(action->result, "x");
    if (!has_points || (given && !text_is(given, "screen")))
        return;
    if (*journal->operator_frame && *meant)
        JSON_PUT(arguments, {"frame_id", json_text(meant)});
    else
        json_object_del(arguments, "frame_id");
}

static void note_frame(const char *frame_id)
{
    strlcpy(journal->agent_frame, frame_id, sizeof(journal->agent_frame));
}

static struct request_spec plan_look(json_t *arguments)
{
    json_object_del(arguments, "after");
    json_object_del(arguments, "wait_ms");
    /* Set now, since the agent's next call may pass this one. */
    if (!*journal->operator_frame)
        strlcpy(journal->operator_frame, journal->agent_frame, sizeof(journal->operator_frame));
    return (struct request_spec){.tool = "computer_screenshot", .body = arguments};
}

static void read_look(struct response *response, struct reply *reply)
{
    json_auto_t *body = TAKE(response->body);
    json_t *frame = json_object_get(body, "structuredContent");
    if (response->images.size == 0) {
        error_fill(&response->err, ERROR_FAILED, "%s",
                   json_get_text(frame, "message", "no image came"));
        return;
    }
    strlcpy(journal->operator_frame, json_get_text(frame, "frame_id", ""),
            sizeof(journal->operator_frame));
    reply_add_content(reply, json_object_get(body, "content"), &response->images);
    response->body = frame ? json_incref(frame) : json_object();
}

const struct driver agentenv_driver = {
    .ask_readiness = ask_readiness,
    .launch = launch,
    .release_input = release_input,
    .pin_frame = pin_frame,
    .note_frame = note_frame,
    .plan_look = plan_look,
    .read_look = read_look,
};
