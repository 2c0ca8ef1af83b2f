/* `view`: serves view.html on loopback, and turns that page's requests into an operator's calls.
 * All lies under /TOKEN/. */
#include <signal.h>

#include "actors/runtime/http/http_server.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/terminal/terminal.h"
#include "proto/embed.h"
#include "proto/limits.h"
#include "proto/text.h"
#include "tools/carrelctl/act.h"
#include "tools/carrelctl/commands.h"
#include "tools/carrelctl/link.h"

#define SECRET_DIGITS 32
#define LIMIT_VIEW_BODY_BYTES (64 * KIB)
#define LIMIT_VIEW_CALLS 32 /* half of what a computer takes from all its operators */
#define SCREEN_WAIT_MS 5000
#define LOG_WAIT_MS                                                                                \
    1000 /* the log is held until an action ends, so this shows a long one begin                   \
          */

enum {
    HTTP_FORBIDDEN = 403,
    HTTP_TOO_MANY = 429,
    HTTP_BAD_GATEWAY = 502
};

EMBEDDED_TEXT(view_page);

static struct {
    struct link *link;
    char token[SECRET_DIGITS + 1];
    char hand[SECRET_DIGITS + 1]; /* known to the one page that has taken over; "" if none has */
    bool view_only, interrupted;
    size_t open_calls;
} view;

static void refuse(struct exchange *exchange, int status, const char *message)
{
    exchange_reply_json(exchange, status, JSON_OBJECT({"error", json_text(message)}));
}

/* False if the call failed, which the page has then been told. */
static bool end_call(struct exchange *exchange, const struct outcome *outcome)
{
    view.open_calls--;
    if (!outcome->result)
        refuse(exchange,
               outcome->err.code == ERROR_INVALID_REQUEST ? HTTP_BADREQUEST : HTTP_BAD_GATEWAY,
               outcome->err.text);
    return outcome->result != NULL;
}

static void on_result(void *exchange, struct outcome *outcome)
{
    if (end_call(exchange, outcome))
        exchange_reply_json(exchange, HTTP_OK, TAKE(outcome->result));
    outcome_free(outcome);
}

static void on_status(void *exchange, struct outcome *outcome)
{
    JSON_PUT(outcome->result, {"view_only", json_boolean(view.view_only)});
    on_result(exchange, outcome);
}

/* The computer's word for the image's type is not passed on, as it could say "text/html". */
static void on_look(void *exchange, struct outcome *outcome)
{
    if (end_call(exchange, outcome)) {
        AUTO_FREE char *serial =
            xformat("%lld", (long long)json_get_int(outcome->result, "serial", 0));
        exchange_add_header(exchange, "Carrel-Serial", serial);
        exchange_reply(exchange, outcome->image_type ? HTTP_OK : HTTP_NOCONTENT,
                       text_is(outcome->image_type, "image/jpeg") ? "image/jpeg" : "image/png",
                       &outcome->image);
    }
    outcome_free(outcome);
}

static void begin_call(struct exchange *exchange, const struct op *op, json_t *arguments,
                       link_done_fn *done)
{
    if (view.open_calls == LIMIT_VIEW_CALLS) {
        json_decref(arguments);
        AUTO_FREE char *why =
            xformat("This view has %d calls open, which is the limit.", LIMIT_VIEW_CALLS);
        refuse(exchange, HTTP_TOO_MANY, why);
        return;
    }
    view.open_calls++;
    link_send(view.link, op, arguments, done, exchange);
}

/* The arguments of a call that is held until there is something newer than the parameter says. */
static json_t *held_arguments(const struct exchange *exchange, const char *parameter, int wait_ms)
{
    json_auto_t *given = exchange_parameters(exchange);
    json_t *arguments = JSON_OBJECT({"wait_ms", json_integer(wait_ms)});
    return JSON_COPY_MEMBERS(arguments, given, parameter);
}

static void serve_page(struct exchange *exchange)
{
    struct buf page = {0};
    buf_add_text(&page, view_page);
    exchange_reply(exchange, HTTP_OK, "text/html; charset=utf-8", &page);
}

static void serve_status(struct exchange *exchange)
{
    begin_call(exchange, &op_status, NULL, on_status);
}

static void serve_screen(struct exchange *exchange)
{
    begin_call(exchange, &op_look, held_arguments(exchange, "after", SCREEN_WAIT_MS), on_look);
}

static void serve_log(struct exchange *exchange)
{
    begin_call(exchange, &op_log, held_arguments(exchange, "from", LOG_WAIT_MS), on_result);
}

static bool has_hand(const struct exchange *exchange)
{
    return *view.hand &&
           text_starts_with_secret(exchange_header(exchange, "Carrel-Hand"), view.hand);
}

static void on_released(UNUSED void *arg, struct outcome *outcome)
{
    view.open_calls--;
    outcome_free(outcome);
}

static void serve_take_over(struct exchange *exchange)
{
    if (view.view_only) {
        refuse(exchange, HTTP_FORBIDDEN, "This view was started with --view-only.");
        return;
    }
    if (view.open_calls < LIMIT_VIEW_CALLS) /* else the first action lets go of what is held */
        begin_call(exchange, &op_release, NULL, on_released);
    text_random_hex(view.hand, SECRET_DIGITS);
    exchange_reply_json(exchange, HTTP_OK, JSON_OBJECT({"hand", json_text(view.hand)}));
}

static void serve_hand_back(struct exchange *exchange)
{
    if (has_hand(exchange))
        view.hand[0] = '\0';
    exchange_reply_json(exchange, HTTP_OK, json_object());
}

static void serve_act(struct exchange *exchange)
{
    size_t size;
    const char *body = exchange_body(exchange, &size);
    json_auto_t *arguments = json_parse(body, size);
    struct error err;
    if (!has_hand(exchange))
        refuse(exchange, HTTP_FORBIDDEN, "This page has not taken over, or another has since.");
    else if (!text_matches(json_get_text(arguments, "action", ""),
                           "^(click|drag|scroll|move|type|key)$"))
        refuse(exchange, HTTP_BADREQUEST, "A view has only the mouse and the keyboard.");
    else if (!act_keep_frame(arguments, &err))
        refuse(exchange, HTTP_BADREQUEST, err.text);
    else
        begin_call(exchange, &op_act, json_incref(arguments), on_result);
}

static const struct {
    const char *verb, *path;
    void (*serve)(struct exchange *exchange);
} routes[] = {
    {"GET", "/", serve_page},
    {"GET", "/status", serve_status},
    {"GET", "/screen", serve_screen},
    {"GET", "/log", serve_log},
    {"POST", "/take-over", serve_take_over},
    {"POST", "/hand-back", serve_hand_back},
    {"POST", "/act", serve_act},
};

/* Why the request is not from our own page, or NULL. The Host keeps out a site whose name has been
 * pointed at loopback. Its port may be any, since a tunnel changes it. */
static const char *find_objection(const struct exchange *exchange)
{
    const char *host = exchange_header(exchange, "Host");
    if (!host || !text_matches(host, "^(127\\.0\\.0\\.1|localhost)(:[0-9]+)?$"))
        return "The Host must be 127.0.0.1 or localhost.";
    AUTO_FREE char *own_origin = xformat("http://%s", host);
    const char *origin = exchange_header(exchange, "Origin");
    if (origin ? !text_is(origin, own_origin) : !text_is(exchange_verb(exchange), "GET"))
        return "The Origin must be this page's own.";
    const char *path = exchange_path(exchange);
    if (path[0] != '/' || !text_starts_with_secret(path + 1, view.token))
        return "The token is wrong. Use the whole address that carrelctl printed.";
    return NULL;
}

static void on_request(UNUSED void *arg, struct exchange *exchange)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; connect-src 'self'; img-src data:; style-src 'unsafe-inline'; "
         "script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"}, /* with none at all, a browser may send no Origin */
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        exchange_add_header(exchange, headers[i][0], headers[i][1]);
    const char *objection = find_objection(exchange);
    if (objection) {
        refuse(exchange, HTTP_FORBIDDEN, objection);
        return;
    }
    const char *path = exchange_path(exchange) + 1 + SECRET_DIGITS;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (text_is(path, routes[i].path) && text_is(exchange_verb(exchange), routes[i].verb)) {
            routes[i].serve(exchange);
            return;
        }
    }
    refuse(exchange, HTTP_NOTFOUND, "There is no such page. The view's address ends in a slash.");
}

static void on_interrupt(UNUSED void *arg)
{
    view.interrupted = true;
}

static void announce(const struct invocation *call, int port)
{
    AUTO_FREE char *url = xformat("http://127.0.0.1:%d/%s/", port, view.token);
    json_auto_t *address = JSON_OBJECT({"computer_id", json_text(link_computer(view.link)->id)},
                                       {"url", json_text(url)});
    if (command_option(call, "--json")) {
        terminal_print_json(address);
    } else {
        puts(url);
        command_note("Open that address, and keep it to yourself. Ctrl-C ends the view.");
    }
    fflush(stdout);
}

int view_command(const struct invocation *call, struct error *err)
{
    int64_t port = 0;
    if (!command_number(call, "--port", 0, UINT16_MAX, &port, err))
        return command_failure(err);
    loop_on_signal(SIGINT, on_interrupt, NULL);
    loop_on_signal(SIGTERM, on_interrupt, NULL);
    view.link = link_find(command_operand(call, 0), err);
    json_auto_t *status = view.link ? link_call(view.link, &op_status, NULL, err) : NULL;
    int listener = status ? socket_listen_tcp("127.0.0.1", (int)port, err) : -1;
    if (listener < 0)
        return command_failure(err);

    view.view_only = command_option(call, "--view-only");
    text_random_hex(view.token, SECRET_DIGITS);
    http_serve(listener, LIMIT_VIEW_BODY_BYTES, on_request, NULL);
    announce(call, socket_port(listener));
    while (!view.interrupted && !link_is_broken(view.link, err))
        loop_turn();
    if (view.interrupted)
        return EXIT_DONE;
    if (err->code != ERROR_TARGET_UNAVAILABLE)
        return command_failure(err);
    command_note("%s", err->text);
    return EXIT_DONE;
}
