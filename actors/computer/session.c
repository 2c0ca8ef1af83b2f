#include "actors/computer/session.h"

#include "actors/computer/await.h"
#include "actors/runtime/http_client.h"
#include "mcp/client.h"
#include "mcp/rpc.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_RESPONSE_BYTES (32 * MIB)
#define CLOSE_WAIT_MS 2000

/* A computer that dies breaks its connections a moment before its helper says why. */
#define CAUSE_WAIT_MS 500

#define SESSION_HEADER "Mcp-Session-Id"
#define REDACTED "[control token]"

static struct {
    char *socket_path, *base_url, *mcp_url, *token;
    char *id;            /* where the driver keeps sessions */
    const char *version; /* NULL until the greeting is over */
    bool foreign;
    int64_t last_rpc_id;
} session;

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

bool session_open(const json_t *address)
{
    const char *socket_path = json_get_text(address, "socket", NULL);
    const char *base = socket_path ? "http://localhost" : json_get_text(address, "base_url", "");
    const char *token = json_get_text(address, "control_token", NULL);
    if (!text_starts(base, "http://") && !text_starts(base, "https://"))
        return false;
    session.socket_path = socket_path ? xstrdup(socket_path) : NULL;
    session.base_url = xstrdup(base);
    while (text_ends(session.base_url, "/"))
        session.base_url[strlen(session.base_url) - 1] = '\0';
    const char *mcp_url = json_get_text(address, "mcp_url", NULL);
    session.mcp_url = mcp_url ? xstrdup(mcp_url) : xformat("%s" CARD_MCP_PATH, session.base_url);
    session.token = is_one_line(token) ? xstrdup(token) : NULL;
    return true;
}

bool session_is_open(void)
{
    return session.base_url != NULL;
}

bool session_is_ours(void)
{
    return !session.foreign;
}

static void redact_text(json_t *value)
{
    const char *text = json_string_value(value), *end = text + json_string_length(value), *found;
    size_t size = strlen(session.token);
    AUTO_BUF struct buf clean = {0};
    for (; (found = memmem(text, (size_t)(end - text), session.token, size)); text = found + size) {
        buf_add(&clean, text, (size_t)(found - text));
        buf_add_text(&clean, REDACTED);
    }
    if (clean.size > 0) {
        buf_add(&clean, text, (size_t)(end - text));
        json_string_setn(value, clean.data, clean.size);
    }
}

void session_redact(json_t *value)
{
    if (!session.token)
        return;
    if (json_is_string(value))
        redact_text(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        session_redact(json_array_get(value, i));
    const char *name;
    json_t *member;
    void *next;
    json_object_foreach_safe (value, next, name, member) {
        if (strstr(name, session.token))
            json_object_del(value, name);
        else
            session_redact(member);
    }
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
    session_redact(text);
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
        session_redact(why);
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
    error_fill(&response->err, ERROR_FAILED, "its answer is not a JSON object");
    return NULL;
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
    session_redact(response.body);
    if (!session.id && is_one_line(result->wanted_header))
        session.id = xstrdup(result->wanted_header);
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
            .socket_path = session.socket_path,
            .headers = words_list(headers),
            .body = text,
            .wanted_header = spec->path || session.version ? NULL : SESSION_HEADER,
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
    if (session.id)
        words_format(&headers, SESSION_HEADER ": %s", session.id);
    if (session.version)
        words_format(&headers, "MCP-Protocol-Version: %s", session.version);
    json_auto_t *id = method && !text_starts(method, "notifications/")
                          ? json_integer(++session.last_rpc_id)
                          : NULL;
    json_auto_t *message = method ? rpc_request(id, method, params) : NULL;
    struct request *request =
        send_to(method ? "POST" : "DELETE", session.mcp_url, &headers, spec, message);
    request->rpc_id = json_integer_value(id);
    return request;
}

static struct request *send_spec(const struct request_spec *spec)
{
    if (spec->tool)
        return send_mcp("tools/call",
                        json_pack("{sssO}", "name", spec->tool, "arguments", spec->body), spec);
    AUTO_WORDS struct words headers = {0};
    if (session.token)
        words_format(&headers, "Authorization: Bearer %s", session.token);
    AUTO_FREE char *url = xformat("%s%s", session.base_url, spec->path);
    return send_to(spec->body ? "POST" : "GET", url, &headers, spec, spec->body);
}

struct request *session_send(const struct request_spec *spec, request_done_fn *done, void *arg)
{
    struct request *request = send_spec(spec);
    request->done = done;
    request->arg = arg;
    return request;
}

void session_cancel(struct request *request)
{
    fetch_cancel(request->fetch);
    /* A driver that keeps sessions takes no notice of a hang-up. */
    if (request->rpc_id && session.id)
        send_mcp("notifications/cancelled",
                 json_pack("{sI}", "requestId", (json_int_t)request->rpc_id),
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

static bool await_response(struct request *request, struct response *response)
{
    struct awaited awaited = {.response = response};
    request->done = keep_response;
    request->arg = &awaited;
    response_free(response);
    *response = (struct response){.sent = !await_interrupted(NULL)};
    if (!await_flag(&awaited.over, AWAIT_FOREVER, &response->err))
        session_cancel(request);
    else if (response->status == 0 && response->err.code == ERROR_FAILED)
        await_pause(CAUSE_WAIT_MS, &response->err);
    return response->body != NULL;
}

static bool initialize(int64_t timeout_ms, struct error *err)
{
    const struct request_spec spec = {.timeout_ms = timeout_ms};
    AUTO_RESPONSE struct response response = {0};
    free(TAKE(session.id));
    session.version = NULL;
    json_t *hello =
        json_pack("{sss{}s{ssss}}", "protocolVersion", MCP_VERSION_LEGACY, "capabilities",
                  "clientInfo", "name", "carrel", "version", CARREL_VERSION);
    bool ok = await_response(send_mcp("initialize", hello, &spec), &response);
    if (ok) {
        session.version = mcp_negotiate(json_get_text(response.body, "protocolVersion", NULL));
        ok = await_response(send_mcp("notifications/initialized", NULL, &spec), &response);
    }
    if (!ok) {
        session.version = NULL;
        *err = response.err;
    }
    return ok;
}

bool session_ask(const struct request_spec *spec, struct response *response)
{
    if (await_response(send_spec(spec), response))
        return true;
    /* A driver that was restarted has forgotten the session, and so has not run the call. */
    bool forgotten = spec->tool && session.id && response->status == HTTP_NOT_FOUND;
    return forgotten && initialize(spec->timeout_ms, &response->err) &&
           await_response(send_spec(spec), response);
}

static json_t *read_card(int64_t timeout_ms, struct error *err)
{
    AUTO_RESPONSE struct response response = {0};
    if (!session_ask(&(struct request_spec){.path = CARD_PATH, .timeout_ms = timeout_ms},
                     &response))
        *err = response.err;
    return TAKE(response.body);
}

bool session_greet(int64_t timeout_ms, struct error *err)
{
    if (session.version)
        return true;
    if (!session_is_open())
        return error_set(err, ERROR_FAILED, "it has not come up");
    json_auto_t *card = read_card(timeout_ms, err);
    const json_t *extensions = json_object_get(json_object_get(card, "capabilities"), "extensions");
    session.foreign = card != NULL;
    for (size_t i = 0; i < json_array_size(extensions); i++)
        if (text_is(json_get_text(json_array_get(extensions, i), "uri", ""), EXTENSION_CARREL))
            session.foreign = false;
    return card && initialize(timeout_ms, err);
}

void session_close(void)
{
    AUTO_RESPONSE struct response response = {0};
    if (session.id)
        await_response(send_mcp(NULL, NULL, &(struct request_spec){.timeout_ms = CLOSE_WAIT_MS}),
                       &response);
    free(TAKE(session.id));
}
