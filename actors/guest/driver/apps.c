#include "actors/guest/driver/apps.h"

#include "actors/guest/driver/desktop.h"
#include "actors/guest/protocol/card.h"
#include "actors/guest/protocol/data.h"
#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/home.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "proto/settings.h"
#include "proto/text.h"

#define LIMIT_ANSWER_MS 15000
#define LIMIT_CARD_MS 3000
#define LIMIT_PROXY_MS 300000
#define DEFAULT_LAUNCH_TIMEOUT_S 60

static json_t *apps;

/* A request that waits for one app's server. */
struct relay {
    struct exchange *exchange;
    struct fetch *fetch;
    const char *app;
    int64_t started_ms;
};

size_t apps_count(void)
{
    return json_array_size(apps);
}

const char *apps_name(size_t index)
{
    return json_get_text(json_array_get(apps, index), "name", "");
}

static const json_t *declared(size_t index, const char *member)
{
    return json_object_get(json_object_get(json_array_get(apps, index), "declaration"), member);
}

void apps_list_paths(struct words *paths)
{
    for (size_t i = 0; i < apps_count(); i++)
        home_read_paths(declared(i, "paths"), paths);
}

static bool refuse_choice(enum error_code code, const char *problem, struct error *err)
{
    AUTO_WORDS struct words names = {0};
    for (size_t i = 0; i < apps_count(); i++)
        words_add(&names, apps_name(i));
    AUTO_FREE char *all = words_join(words_list(&names), ", ");
    return error_set(err, code, "%s; this computer's apps are: %s", problem, *all ? all : "none");
}

static bool find(const char *name, size_t *index, struct error *err)
{
    for (*index = 0; *index < apps_count(); (*index)++)
        if (text_is(apps_name(*index), name))
            return true;
    AUTO_FREE char *problem = xformat("there is no app '%.100s'", name);
    return refuse_choice(ERROR_TARGET_UNAVAILABLE, problem, err);
}

static struct fetch *send_to(const char *name, struct fetch_request request, fetch_done_fn *done,
                             void *arg)
{
    AUTO_FREE char *socket_path = xformat(LAYOUT_APP_SOCKET, name);
    request.socket_path = socket_path;
    return fetch_start(&request, done, arg);
}

/* Takes the reference of `more`, an object. */
static struct fetch *ask_with(const char *name, const char *method, int64_t wait_ms, json_t *more,
                              fetch_done_fn *done, void *arg)
{
    json_auto_t *params = JSON_PUT(more, {"wait_ms", json_integer(wait_ms)});
    AUTO_FREE char *target = xformat(CARREL_OP("%s"), method);
    AUTO_FREE char *body = json_show(params);
    const struct fetch_request request = {
        NULL, "POST", target, body, strlen(body), .timeout_ms = wait_ms + LIMIT_ANSWER_MS};
    return send_to(name, request, done, arg);
}

struct fetch *apps_ask(const char *name, const char *method, int64_t wait_ms, fetch_done_fn *done,
                       void *arg)
{
    return ask_with(name, method, wait_ms, json_object(), done, arg);
}

char *apps_explain(const json_t *status)
{
    AUTO_WORDS struct words problems = {0};
    json_to_words(json_object_get(status, "problems"), &problems);
    AUTO_FREE char *all = words_join(words_list(&problems), "; ");
    const char *note = json_get_text(status, "note", NULL);
    double waited_s = json_get_number(status, "waited_s", 0);
    bool over =
        waited_s >= json_get_number(status, "timeout_s", 0) || json_get_bool(status, "final");
    return xformat("not ready %s %d s%s: %s%s%s%s", over ? "after" : "yet,", (int)waited_s,
                   over ? "" : " in", all, note ? " (" : "", note ? note : "", note ? ")" : "");
}

struct card_request {
    struct exchange *exchange;
    json_t *children;
    size_t left;
};

struct card_slot {
    struct card_request *request;
    size_t index;
};

static void send_card(struct exchange *exchange, json_t *children)
{
    const char *name = environment_text("ENVIRONMENT_NAME");
    exchange_reply_json(
        exchange, HTTP_OK,
        card_new(name ? name : "carrel", data_operations(DATA_RESET), desktop_tools(), children));
}

static void on_child_card(void *arg, struct fetch_reply *reply)
{
    AUTO_FREE struct card_slot *slot = arg;
    struct card_request *request = slot->request;
    json_t *card = fetch_json(reply, NULL);
    if (card) {
        card_adopt(card, apps_name(slot->index));
        json_array_set_new(request->children, slot->index, card);
    }
    if (--request->left > 0)
        return;
    send_card(request->exchange, request->children);
    free(request);
}

void apps_serve_card(struct exchange *exchange)
{
    if (!reply_needs_verb(exchange, "GET"))
        return;
    if (apps_count() == 0) {
        send_card(exchange, NULL);
        return;
    }
    struct card_request *request = xalloc(sizeof(*request));
    *request = (struct card_request){exchange, json_array(), apps_count()};
    for (size_t i = 0; i < apps_count(); i++) {
        struct card_slot *slot = xalloc(sizeof(*slot));
        *slot = (struct card_slot){request, i};
        json_array_append_new(request->children, card_of_silent_child(apps_name(i)));
        send_to(apps_name(i),
                (struct fetch_request){NULL, "GET", CARD_PATH, .timeout_ms = LIMIT_CARD_MS},
                on_child_card, slot);
    }
}

static void on_hangup(void *arg)
{
    AUTO_FREE struct relay *relay = arg;
    fetch_cancel(relay->fetch);
    reply_refusal(relay->exchange, ERROR_DELIVERY_FAILED, "the caller has gone");
}

static struct relay *new_relay(struct exchange *exchange, size_t index)
{
    struct relay *relay = xalloc(sizeof(*relay));
    *relay = (struct relay){exchange, NULL, apps_name(index), loop_now_ms()};
    exchange_on_hangup(exchange, on_hangup, relay);
    return relay;
}

static void on_proxied(void *arg, struct fetch_reply *reply)
{
    AUTO_FREE struct relay *relay = arg;
    if (reply->status)
        exchange_reply(relay->exchange, reply->status, reply->type, &reply->body);
    else
        reply_refusal(relay->exchange, ERROR_DELIVERY_FAILED, "the server of %s does not answer",
                      relay->app);
}

void apps_serve_proxy(struct exchange *exchange)
{
    const char *rest = exchange_path(exchange) + strlen(APPS_PROXY_PATH);
    const char *query = exchange_query(exchange);
    AUTO_FREE char *name = xstrndup(rest, strcspn(rest, "/"));
    rest += strlen(name);
    AUTO_FREE char *target =
        xformat("%s%s%s", *rest ? rest : "/", query ? "?" : "", query ? query : "");
    struct error err = {0};
    size_t index;
    if (!find(name, &index, &err)) {
        reply_error(exchange, &err);
        return;
    }
    struct fetch_request request = {.verb = exchange_verb(exchange),
                                    .target = target,
                                    .type = exchange_header(exchange, "Content-Type"),
                                    .timeout_ms = LIMIT_PROXY_MS};
    request.body = exchange_body(exchange, &request.body_size);
    struct relay *relay = new_relay(exchange, index);
    relay->fetch = send_to(name, request, on_proxied, relay);
}

static void on_launched(void *arg, struct fetch_reply *reply)
{
    AUTO_FREE struct relay *relay = arg;
    struct error err = {0};
    json_auto_t *status = fetch_json(reply, &err);
    if (json_get_bool(status, "ready")) {
        exchange_reply_json(
            relay->exchange, HTTP_OK,
            JSON_OBJECT({"app", json_text(relay->app)},
                        {"pid", json_integer(json_get_int(status, "pid", 0))},
                        {"ready_ms", json_integer((loop_now_ms() - relay->started_ms))}));
    } else if (status) {
        AUTO_FREE char *why = apps_explain(status);
        reply_refusal(relay->exchange,
                      json_get_bool(status, "final") ? ERROR_DELIVERY_FAILED : ERROR_TIMEOUT,
                      "%s was launched, but is %s", relay->app, why);
    } else {
        error_fill_prefix(&err, "cannot launch %s", relay->app);
        reply_error(relay->exchange, &err);
    }
}

static bool choose_to_launch(const char *name, size_t *index, struct error *err)
{
    if (name)
        return find(name, index, err);
    size_t count = 0;
    for (size_t i = 0; i < apps_count(); i++) {
        if (declared(i, "launch")) {
            *index = i;
            count++;
        }
    }
    return count == 1 ||
           refuse_choice(ERROR_INVALID_ARGUMENT,
                         count ? "say with `app` which one to launch" : "no app has a launch", err);
}

static void serve_launch(struct exchange *exchange, const json_t *params)
{
    struct error err = {0};
    size_t index = 0;
    if (!choose_to_launch(json_get_text(params, "app", NULL), &index, &err)) {
        reply_error(exchange, &err);
        return;
    }
    double own_s = json_get_number(json_object_get(declared(index, "launch"), "ready"), "timeout_s",
                                   DEFAULT_LAUNCH_TIMEOUT_S);
    int64_t wait_ms = json_get_int(params, "timeout_ms", (int64_t)(own_s * 1000));
    struct relay *relay = new_relay(exchange, index);
    relay->fetch = ask_with(relay->app, "launch", MAX(wait_ms, 1),
                            JSON_OBJECT(JSON_COPY(params, "arguments")), on_launched, relay);
}

static json_t *describe_output(const char *name)
{
    json_auto_t *state = link_call("app", JSON_OBJECT({"app", json_text(name)}), NULL);
    json_auto_t *tail = link_call("tail", JSON_OBJECT({"program", json_text(name)}), NULL);
    const char *word = json_get_int(state, "launches", 0) == 0 ? "not_launched"
                       : json_get_bool(state, "running")       ? "running"
                                                               : "exited";
    json_t *entry =
        JSON_OBJECT({"name", json_text(name)}, {"state", json_text(word)},
                    {"pid", json_incref(json_array_get(json_object_get(state, "pids"), 0))});
    JSON_COPY_MEMBERS(entry, state, "exit_code", "failure");
    json_object_set(entry, "output", json_object_get(tail, "text"));
    return entry;
}

static json_t *answer_output(const json_t *params, struct error *err)
{
    const char *name = json_get_text(params, "app", NULL);
    size_t index;
    if (name && !find(name, &index, err))
        return NULL;
    json_t *list = json_array();
    for (size_t i = 0; i < apps_count(); i++)
        if (!name || i == index)
            json_array_append_new(list, describe_output(apps_name(i)));
    return JSON_OBJECT({"apps", list});
}

static json_t *answer_tail(const json_t *params, struct error *err)
{
    json_t *answer = link_call("tail", json_deep_copy(params), err);
    if (answer)
        json_object_update_new(answer, link_call("programs", NULL, NULL));
    return answer;
}

static const struct method methods[] = {
    {"launch",
     .params = FIELDS({"app", FIELD_TEXT}, {"timeout_ms", FIELD_INT, BETWEEN(0, LIMIT_WAIT_MS)},
                      {"arguments", FIELD_LIST, ITEM(FIELD_TEXT)}),
     .serve = serve_launch},
    {"output", .params = FIELDS({"app", FIELD_TEXT}), .answer = answer_output},
    {"tail", .params = FIELDS({"program", FIELD_TEXT}, {"from", FIELD_INT, BETWEEN(0, 1e18)}),
     .answer = answer_tail},
    {0},
};
static const struct extension extension = {
    .uri = EXTENSION_CARREL,
    .description = "What carrel adds: waits without polling, launches, files and inspection.",
    .methods = methods};

void apps_open(json_t *list)
{
    apps = json_incref(list);
    extension_add(&extension);
}
