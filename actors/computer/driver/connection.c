#include "actors/computer/driver/connection.h"

#include <errno.h>
#include <sys/socket.h>

#include "actors/computer/await.h"
#include "actors/computer/driver/driver.h"
#include "actors/computer/secrets.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/http/http_client.h"
#include "actors/runtime/link/socket.h"
#include "mcp/client.h"
#include "mcp/rpc.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_RESPONSE_BYTES (32 * MIB)
#define CLOSE_WAIT_MS 2000

/* A computer that dies breaks its connections a moment before its helper says why. Once its socket
 * has gone it is surely being torn down, which on Docker takes a while. */
#define CAUSE_WAIT_MS 500
#define TEARDOWN_WAIT_MS 20000

#define SESSION_HEADER "Mcp-Session-Id"
#define REDACTED "[control token]"

static struct {
    char *socket_path, *base_url, *mcp_url, *token;
    char *session_id;    /* where the driver keeps sessions */
    const char *version; /* NULL until the greeting is over */
    int64_t last_rpc_id;
} connection;

const struct driver *driver = &own_driver;

struct request {
    struct fetch *fetch;
    int64_t rpc_id; /* 0 for a route, or a notification */
    bool has_image, raw;
    request_done_fn *done;
    void *arg;
};

static bool is_one_line(const char *text)
{
    return text && *text && !strpbrk(text, "\r\n");
}

bool connection_open(const json_t *address)
{
    const char *socket_path = json_get_text(address, "socket", NULL);
    const char *base = socket_path ? "http://localhost" : json_get_text(address, "base_url", "");
    const char *token = json_get_text(address, "control_token", NULL);
    if (!text_starts(base, "http://") && !text_starts(base, "https://"))
        return false;
    connection.socket_path = socket_path ? xstrdup(socket_path) : NULL;
    connection.base_url = xstrdup(base);
    while (text_ends(connection.base_url, "/"))
        connection.base_url[strlen(connection.base_url) - 1] = '\0';
    const char *mcp_url = json_get_text(address, "mcp_url", NULL);
    connection.mcp_url =
        mcp_url ? xstrdup(mcp_url) : xformat("%s" CARD_MCP_PATH, connection.base_url);
    connection.token = is_one_line(token) ? xstrdup(token) : NULL;
    return true;
}

bool connection_is_open(void)
{
    return connection.base_url != NULL;
}

static void redact_text(json_t *value)
{
    const char *text = json_string_value(value), *end = text + json_string_length(value), *found;
    size_t size = strlen(connection.token);
    AUTO_BUF struct buf clean = {0};
    for (; (found = memmem(text, (size_t)(end - text), connection.token, size));
         text = found + size) {
        buf_add(&clean, text, (size_t)(found - text));
        buf_add_text(&clean, REDACTED);
    }
    if (clean.size > 0) {
        buf_add(&clean, text, (size_t)(end - text));
        json_string_setn(value, clean.data, clean.size);
    }
}

static void redact_token(json_t *value)
{
    if (json_is_string(value))
        redact_text(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        redact_token(json_array_get(value, i));
    const char *name;
    json_t *member;
    void *next;
    json_object_foreach_safe (value, next, name, member) {
        if (strstr(name, connection.token))
            json_object_del(value, name);
        else
            redact_token(member);
    }
}

void connection_redact(json_t *value)
{
    if (connection.token)
        redact_token(value);
    secrets_redact(value);
}

void response_free(struct response *response)
{
    json_decref(TAKE(response->body));
    buf_free(&response->images);
}

static void describe_status(const struct fetch_result *result, struct error *err)
{
    json_auto_t *body = json_parse(result->body.data, MIN(result->body.size, MIB));
    const json_t *error = json_object_get(body, "error");
    const char *message = json_get_text(error, "message", NULL);
    json_auto_t *text = message ? json_text(message)
                                : json_bytes(buf_text(&result->body), MIN(result->body.size, MIB));
    connection_redact(text);
    if (message)
        error_fill(err, error_code_named(json_get_text(error, "code", NULL)), "%.1024s",
                   json_string_value(text));
    else
        error_fill(err, ERROR_FAILED, "it answered with status %d: %.512s", result->status,
                   json_string_value(text));
}

static json_t *read_body(const struct request *request, struct fetch_result *result,
                         struct response *response)
{
    const char *bytes = buf_text(&result->body);
    size_t size = result->body.size;
    if (request->raw) {
        response->images = result->body;
        result->body = (struct buf){0};
        return json_object();
    }
    if (!client_check_values(bytes, size, &response->err))
        return NULL;
    if (request->rpc_id) {
        json_t *reply =
            client_read_reply(bytes, size, text_starts(result->type, "text/event-stream"),
                              request->rpc_id, &response->images, &response->err);
        json_auto_t *why = reply ? NULL : json_text(response->err.text);
        connection_redact(why);
        if (why)
            error_fill(&response->err, ERROR_FAILED, "%.512s", json_string_value(why));
        return reply;
    }
    json_auto_t *body = size == 0 ? json_object()
                        : request->has_image
                            ? client_parse_with_images(bytes, size, &response->images)
                            : json_parse(bytes, size);
    if (json_is_object(body))
        return json_incref(body);
    return error_null(&response->err, ERROR_FAILED, "its answer is not a JSON object");
}

static void on_fetched(void *arg, struct fetch_result *result)
{
    AUTO_FREE struct request *request = arg;
    AUTO_RESPONSE struct response response = {.status = result->status, .sent = result->sent};
    if (result->status == 0)
        response.err = result->fault;
    else if (result->status / 100 != 2)
        describe_status(result, &response.err);
    else
        response.body = read_body(request, result, &response);
    connection_redact(response.body);
    if (!connection.session_id && is_one_line(result->wanted_header))
        connection.session_id = xstrdup(result->wanted_header);
    if (request->done)
        request->done(request->arg, &response);
}

static struct request *send_to(const char *verb, const char *url, struct words *headers,
                               const struct request_spec *spec, const json_t *body)
{
    AUTO_FREE char *text = body ? json_show(body) : NULL;
    if (body)
        words_add(headers, "Content-Type: application/json");
    struct request *request = xalloc(sizeof(*request));
    request->has_image = spec->has_image;
    request->raw = spec->raw;
    request->fetch = fetch_start(
        &(struct fetch_spec){
            .verb = verb,
            .url = url,
            .socket_path = connection.socket_path,
            .headers = words_list(headers),
            .body = text,
            .wanted_header = spec->path || connection.version ? NULL : SESSION_HEADER,
            .timeout_ms = spec->timeout_ms > 0 ? spec->timeout_ms : LIMIT_DRIVER_CALL_MS,
            .limit = spec->limit ? spec->limit : LIMIT_RESPONSE_BYTES,
        },
        on_fetched, request);
    return request;
}

/* Takes the reference of `params`. With no method, it ends the session. */
static struct request *send_mcp(const char *method, json_t *params, const struct request_spec *spec)
{
    AUTO_WORDS struct words headers = {0};
    words_add(&headers, "Accept: application/json, text/event-stream");
    if (connection.session_id)
        words_format(&headers, SESSION_HEADER ": %s", connection.session_id);
    if (connection.version)
        words_format(&headers, "MCP-Protocol-Version: %s", connection.version);
    json_auto_t *id = method && !text_starts(method, "notifications/")
                          ? json_integer(++connection.last_rpc_id)
                          : NULL;
    json_auto_t *message = method ? rpc_request(id, method, params) : NULL;
    struct request *request =
        send_to(method ? "POST" : "DELETE", connection.mcp_url, &headers, spec, message);
    request->rpc_id = json_integer_value(id);
    return request;
}

static struct request *send_spec(const struct request_spec *spec)
{
    if (spec->tool)
        return send_mcp(
            "tools/call",
            JSON_OBJECT({"name", json_text(spec->tool)}, {"arguments", json_incref(spec->body)}),
            spec);
    AUTO_WORDS struct words headers = {0};
    if (connection.token)
        words_format(&headers, "Authorization: Bearer %s", connection.token);
    AUTO_FREE char *url = xformat("%s%s", connection.base_url, spec->path);
    return send_to(spec->body ? "POST" : "GET", url, &headers, spec, spec->body);
}

struct request *connection_send(const struct request_spec *spec, request_done_fn *done, void *arg)
{
    struct request *request = send_spec(spec);
    request->done = done;
    request->arg = arg;
    return request;
}

void connection_cancel(struct request *request)
{
    fetch_cancel(request->fetch);
    /* A driver that keeps sessions takes no notice of a hang-up. */
    if (request->rpc_id && connection.session_id)
        send_mcp("notifications/cancelled",
                 JSON_OBJECT({"requestId", json_integer((json_int_t)request->rpc_id)}),
                 &(struct request_spec){.timeout_ms = CLOSE_WAIT_MS});
    free(request);
}

struct awaited {
    struct response *response;
    bool over;
};

static void keep_response(void *arg, struct response *response)
{
    struct awaited *awaited = arg;
    *awaited->response = *response;
    *response = (struct response){0};
    awaited->over = true;
}

static bool socket_has_gone(void)
{
    AUTO_FD int fd =
        connection.socket_path ? socket_connect_unix(connection.socket_path, SOCK_NONBLOCK) : -1;
    return connection.socket_path && fd < 0 && errno != EAGAIN;
}

static bool await_response(struct request *request, struct response *response)
{
    struct awaited awaited = {.response = response};
    request->done = keep_response;
    request->arg = &awaited;
    response_free(response);
    *response = (struct response){.sent = !await_interrupted(NULL)};
    if (!await_flag(&awaited.over, AWAIT_FOREVER, &response->err))
        connection_cancel(request);
    else if (response->status == 0 && response->err.code == ERROR_FAILED &&
             await_pause(CAUSE_WAIT_MS, &response->err) && socket_has_gone())
        await_pause(TEARDOWN_WAIT_MS, &response->err);
    return response->body != NULL;
}

static bool initialize(int64_t timeout_ms, struct error *err)
{
    const struct request_spec spec = {.timeout_ms = timeout_ms};
    AUTO_RESPONSE struct response response = {0};
    free(TAKE(connection.session_id));
    connection.version = NULL;
    json_t *hello = JSON_OBJECT(
        {"protocolVersion", json_text(MCP_VERSION_LEGACY)}, {"capabilities", json_object()},
        {"clientInfo",
         JSON_OBJECT({"name", json_string("carrel")}, {"version", json_text(CARREL_VERSION)})});
    bool ok = await_response(send_mcp("initialize", hello, &spec), &response);
    if (ok) {
        connection.version = mcp_negotiate(json_get_text(response.body, "protocolVersion", NULL));
        ok = await_response(send_mcp("notifications/initialized", NULL, &spec), &response);
    }
    if (!ok) {
        connection.version = NULL;
        *err = response.err;
    }
    return ok;
}

bool connection_ask(const struct request_spec *spec, struct response *response)
{
    if (await_response(send_spec(spec), response))
        return true;
    /* A driver that was restarted has forgotten the session, and so has not run the call. */
    bool forgotten = spec->tool && connection.session_id && response->status == HTTP_NOT_FOUND;
    return forgotten && initialize(spec->timeout_ms, &response->err) &&
           await_response(send_spec(spec), response);
}

void connection_tell(struct request_spec spec)
{
    json_auto_t *none = json_object();
    AUTO_RESPONSE struct response response = {0};
    spec.body = none;
    connection_ask(&spec, &response);
}

static json_t *read_card(int64_t timeout_ms, struct error *err)
{
    AUTO_RESPONSE struct response response = {0};
    if (!connection_ask(&(struct request_spec){.path = CARD_PATH, .timeout_ms = timeout_ms},
                        &response))
        *err = response.err;
    return TAKE(response.body);
}

bool connection_greet(int64_t timeout_ms, struct error *err)
{
    if (connection.version)
        return true;
    if (!connection_is_open())
        return error_set(err, ERROR_FAILED, "it has not come up");
    json_auto_t *card = read_card(timeout_ms, err);
    const json_t *extensions = json_object_get(json_object_get(card, "capabilities"), "extensions");
    driver = card ? &agentenv_driver : driver;
    for (size_t i = 0; i < json_array_size(extensions); i++)
        if (text_is(json_get_text(json_array_get(extensions, i), "uri", ""), EXTENSION_CARREL))
            driver = &own_driver;
    return card && initialize(timeout_ms, err);
}

void connection_close(void)
{
    AUTO_RESPONSE struct response response = {0};
    if (connection.session_id)
        await_response(send_mcp(NULL, NULL, &(struct request_spec){.timeout_ms = CLOSE_WAIT_MS}),
                       &response);
    free(TAKE(connection.session_id));
}
