#include "actors/computer/apps.h"

#include "actors/computer/await.h"
#include "actors/computer/journal.h"
#include "actors/computer/ready.h"
#include "actors/computer/tool_call.h"
#include "actors/runtime/loop.h"
#include "mcp/rpc.h"
#include "proto/text.h"

#define LIMIT_DATA_CALL_MS 310000
#define LIMIT_REST_MS 120000

/* The card's list of apps, as a new reference; or NULL. */
static json_t *list_apps(const char *what, struct reply *reply)
{
    AUTO_RESPONSE struct response card = {0};
    if (!tool_call(what, &(struct request_spec){.path = CARD_PATH}, &card, reply)) {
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
static char *app_path(const json_t *app, const char *rest)
{
    const char *name = json_get_text(app, "name", "");
    return xformat("/svc/%s/agentenv%s",
                   text_matches(name, "^[A-Za-z0-9_][A-Za-z0-9._-]*$") ? name : "-", rest);
}

static bool reset_app(const json_t *app, struct reply *reply)
{
    AUTO_FREE char *path = app_path(app, "");
    json_auto_t *id = json_integer(1);
    json_auto_t *request = rpc_request(id, "data/reset", json_object());
    AUTO_RESPONSE struct response response = {0};
    const struct request_spec spec = {
        .path = path, .body = request, .timeout_ms = LIMIT_DATA_CALL_MS};
    journal->unfinished = UNFINISHED_RESET;
    if (!tool_call("reset", &spec, &response, reply))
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
                         "A computer started from a request has no seed to reset to. Save a bundle "
                         "with save_build_computer, and start a computer from that.");
    json_auto_t *apps = list_apps("reset", reply);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(apps); i++) {
        if (!may_reset(json_array_get(apps, i)))
            continue;
        if (!reset_app(json_array_get(apps, i), reply))
            return false;
        count++;
    }
    return apps && (count > 0 || error_set(&reply->err, ERROR_INVALID_REQUEST,
                                           "No app of this bundle has `paths`, so there is nothing "
                                           "to reset. List the app's files there."));
}

bool apps_await_rest(void)
{
    AUTO_RESPONSE struct response card = {0};
    const struct request_spec ask_card = {.path = CARD_PATH, .timeout_ms = LIMIT_REST_MS};
    /* A driver that dies in answering has a successor, and the reset runs on regardless. */
    for (int tries = 0;
         tries < 3 && !session_ask(&ask_card, &card) && card.err.code == ERROR_FAILED;)
        tries++;
    bool late = !card.body && card.err.code == ERROR_TIMEOUT;
    const json_t *apps = json_object_get(card.body, "children_environments");
    json_auto_t *none = json_object();
    for (size_t i = 0; !late && i < json_array_size(apps); i++) {
        AUTO_FREE char *path = app_path(json_array_get(apps, i), "/ext/carrel/rest");
        AUTO_RESPONSE struct response response = {0};
        /* A server that has died, and so fails this at once, does nothing more either. */
        session_ask(&(struct request_spec){.path = path, .body = none, .timeout_ms = LIMIT_REST_MS},
                    &response);
        late = !response.body && response.err.code == ERROR_TIMEOUT;
    }
    return !late;
}

static bool await_ready(const char *what, struct reply *reply)
{
    if (ready_await(loop_now_ms() + ready_limit_ms(), &reply->err))
        return true;
    reply_set_applied(reply, "yes");
    return !await_interrupted(&reply->err) &&
           error_prefix(&reply->err, "The %s was done, but the computer is not ready", what);
}

/* The action has had its effect by now, so a failure here is only noted in its result. */
static json_t *add_picture(json_t *result, const json_t *arguments, struct reply *reply)
{
    bool wants_image = json_get_bool(arguments, "screenshot");
    if (!wants_image && !json_get_bool(arguments, "settle"))
        return result;
    json_auto_t *sent = wants_image ? json_object() : json_pack("{si}", "ms", 0);
    json_copy_member(sent, arguments, "settle");
    json_copy_member(sent, arguments, "settle_ms");
    AUTO_RESPONSE struct response response = {0};
    const struct request_spec spec = {.tool = wants_image ? "computer_screenshot" : "computer_wait",
                                      .body = sent};
    if (!tool_call("screenshot", &spec, &response, reply)) {
        json_object_set_new(result, "screenshot_error", json_text(reply->err.text));
        json_object_clear(reply->details);
        return result;
    }
    json_auto_t *frame = tool_call_deliver(&response, sent, reply);
    json_copy_member(result, frame, "settled");
    json_copy_member(result, frame, "changed");
    if (wants_image)
        json_object_set(result, "frame", frame);
    return result;
}

json_t *apps_reset(json_t *arguments, struct reply *reply)
{
    int64_t began_ms = loop_now_ms();
    if (!reset_apps(reply) || !await_ready("reset", reply))
        return NULL;
    return add_picture(
        json_pack("{sbsI}", "reset", true, "ready_ms", (json_int_t)(loop_now_ms() - began_ms)),
        arguments, reply);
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
    error_fill(err, ERROR_INVALID_REQUEST, "Give as app one of this computer's apps: %s.",
               *list ? list : "it has none");
    return NULL;
}

/* Another driver has only the app's own method, which does not wait. */
static bool launch_by_protocol(const char *wanted, struct response *response, struct reply *reply)
{
    int64_t began_ms = loop_now_ms();
    json_auto_t *apps = list_apps("launch", reply);
    const json_t *app = apps ? choose_app(apps, wanted, &reply->err) : NULL;
    AUTO_FREE char *path = app_path(app, "/ext/computer-app/launch");
    json_auto_t *none = json_object();
    if (!app ||
        !tool_call("launch", &(struct request_spec){.path = path, .body = none}, response, reply) ||
        !await_ready("launch", reply))
        return false;
    json_object_set(response->body, "app", json_object_get(app, "name"));
    json_object_set_new(response->body, "ready_ms", json_integer(loop_now_ms() - began_ms));
    return true;
}

json_t *apps_launch(json_t *arguments, struct reply *reply)
{
    json_auto_t *sent = json_object();
    json_copy_member(sent, arguments, "app");
    const struct request_spec spec = {.path = CARREL_OP("launch"),
                                      .body = sent,
                                      .timeout_ms = ready_limit_ms() + LIMIT_DRIVER_CALL_MS};
    AUTO_RESPONSE struct response response = {0};
    bool launched = session_greet(0, &reply->err) && session_is_ours()
                        ? tool_call("launch", &spec, &response, reply)
                        : launch_by_protocol(json_get_text(sent, "app", NULL), &response, reply);
    return launched ? add_picture(TAKE(response.body), arguments, reply) : NULL;
}
