#include "actors/computer/ops/apps.h"

#include "actors/computer/await.h"
#include "actors/computer/driver/driver.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/hold.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/renew.h"
#include "actors/computer/ready.h"
#include "actors/computer/secrets.h"
#include "actors/computer/task/started.h"
#include "actors/runtime/loop/loop.h"
#include "mcp/rpc.h"
#include "proto/text.h"

#define LIMIT_DATA_CALL_MS 310000
#define LIMIT_REST_MS 120000

json_t *apps_list(const char *what, struct reply *reply)
{
    AUTO_RESPONSE struct response card = {0};
    if (!request_make(what, &(struct request_spec){.path = CARD_PATH}, &card, reply)) {
        reply_set_applied(reply, "no");
        return NULL;
    }
    json_t *apps = json_object_get(card.body, "children_environments");
    return json_is_array(apps) ? json_incref(apps) : json_array();
}

/* An app whose server is silent lists nothing. Asking it is what tells why. */
static bool may_reset(const json_t *app)
{
    const json_t *operations = json_object_get(json_object_get(app, "capabilities"), "operations");
    AUTO_WORDS struct words names = {0};
    json_to_words(operations, &names);
    return !json_is_array(operations) || words_contain(&names, "data/reset");
}

/* The name is the computer's word, so only a plain one may go into a path. */
static const char *plain_name(const json_t *app)
{
    const char *name = json_get_text(app, "name", "");
    return text_matches(name, "^[A-Za-z0-9_][A-Za-z0-9._-]*$") ? name : "-";
}

char *apps_path(const json_t *app, const char *rest)
{
    return xformat("/svc/%s/agentenv%s", plain_name(app), rest);
}

char *apps_mcp_path(const json_t *app)
{
    return xformat("/svc/%s" CARD_MCP_PATH, plain_name(app));
}

static bool reset_app(const json_t *app, struct reply *reply)
{
    AUTO_FREE char *path = apps_path(app, "");
    json_auto_t *id = json_integer(1);
    json_auto_t *request = rpc_request(id, "data/reset", json_object());
    AUTO_RESPONSE struct response response = {0};
    const struct request_spec spec = {
        .path = path, .body = request, .timeout_ms = LIMIT_DATA_CALL_MS};
    hold_release();
    if (driver->drop_clipboard)
        driver->drop_clipboard();
    journal->unfinished = UNFINISHED_RESET;
    journal->setup_owed = started_has_setup();
    if (!request_make("reset", &spec, &response, reply))
        return false;
    journal->unfinished = UNFINISHED_NONE;
    if (json_object_get(response.body, "result"))
        return true;
    reply_set_applied(reply, "unknown");
    return error_set(&reply->err, ERROR_FAILED, "data/reset failed: %s",
                     json_get_text(json_object_get(response.body, "error"), "message",
                                   "the app gave no reason"));
}

static bool reset_apps(struct reply *reply)
{
    if (journal->from_request)
        return error_set(&reply->err, ERROR_INVALID_REQUEST,
                         "A computer started from a request has no seed to reset to. Give to: "
                         "\"start\", or save a bundle "
                         "with save_build_computer, and start a computer from that.");
    json_auto_t *apps = apps_list("reset", reply);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(apps); i++) {
        if (!may_reset(json_array_get(apps, i)))
            continue;
        if (!reset_app(json_array_get(apps, i), reply))
            return false;
        count++;
    }
    return apps &&
           (count > 0 || error_set(&reply->err, ERROR_INVALID_REQUEST,
                                   "No app of this bundle has `paths`, so there is nothing "
                                   "to reset. List the app's files there, or give to: \"start\"."));
}

bool apps_await_rest(void)
{
    AUTO_RESPONSE struct response card = {0};
    const struct request_spec ask_card = {.path = CARD_PATH, .timeout_ms = LIMIT_REST_MS};
    /* A driver that dies in answering has a successor, and the reset runs on regardless. */
    for (int tries = 0;
         tries < 3 && !connection_ask(&ask_card, &card) && card.err.code == ERROR_FAILED;)
        tries++;
    bool late = !card.body && card.err.code == ERROR_TIMEOUT;
    const json_t *apps = json_object_get(card.body, "children_environments");
    json_auto_t *none = json_object();
    for (size_t i = 0; !late && i < json_array_size(apps); i++) {
        AUTO_FREE char *path = apps_path(json_array_get(apps, i), "/ext/carrel/rest");
        AUTO_RESPONSE struct response response = {0};
        /* A server that has died, and so fails this at once, does nothing more either. */
        connection_ask(
            &(struct request_spec){.path = path, .body = none, .timeout_ms = LIMIT_REST_MS},
            &response);
        late = !response.body && response.err.code == ERROR_TIMEOUT;
    }
    return !late;
}

bool apps_await_ready(const char *what, struct reply *reply)
{
    if (ready_await(loop_now_ms() + ready_limit_ms(), &reply->err))
        return true;
    reply_set_applied(reply, "yes");
    return !await_interrupted(&reply->err) &&
           error_prefix(&reply->err, "The %s was done, but the computer is not ready", what);
}

json_t *apps_add_picture(json_t *result, const json_t *arguments, struct reply *reply)
{
    bool wants_image = json_get_bool(arguments, "screenshot");
    if (!wants_image && !json_get_bool(arguments, "settle"))
        return result;
    json_auto_t *sent = wants_image ? json_object() : JSON_OBJECT({"ms", json_integer(0)});
    JSON_COPY_MEMBERS(sent, arguments, "settle", "settle_ms", "scale", "pointer");
    AUTO_RESPONSE struct response response = {0};
    const struct request_spec spec = {.tool = wants_image ? "computer_screenshot" : "computer_wait",
                                      .body = sent};
    if (!request_make("screenshot", &spec, &response, reply)) {
        JSON_PUT(result, {"screenshot_error", json_text(reply->err.text)});
        json_object_clear(reply->details);
        return result;
    }
    json_auto_t *frame = request_deliver(&response, sent, reply);
    JSON_COPY_MEMBERS(result, frame, "settled", "changed");
    if (wants_image)
        json_object_set(result, "frame", frame);
    return result;
}

static bool set_up_again(struct reply *reply)
{
    if (started_set_up(&reply->err))
        return true;
    reply_set_applied(reply, "yes");
    return !await_interrupted(&reply->err) &&
           error_prefix(&reply->err, "The reset was done, but not all that follows it");
}

json_t *apps_reset(json_t *arguments, struct reply *reply)
{
    int64_t began_ms = loop_now_ms();
    const char *to = json_get_text(arguments, "to", NULL);
    json_auto_t *result = JSON_OBJECT({"reset", json_true()});
    if (to ? !secrets_inherit(to, &reply->err) || !renew_computer(to, result, reply)
           : !reset_apps(reply) || !apps_await_ready("reset", reply) || !set_up_again(reply))
        return NULL;
    JSON_PUT(result, {"ready_ms", json_integer(loop_now_ms() - began_ms)});
    return apps_add_picture(TAKE(result), arguments, reply);
}

json_t *apps_launch(json_t *arguments, struct reply *reply)
{
    AUTO_RESPONSE struct response response = {0};
    return request_greet("launch", reply) && driver->launch(arguments, &response, reply)
               ? apps_add_picture(TAKE(response.body), arguments, reply)
               : NULL;
}
