#include "mcp/server.h"

#include "mcp/result.h"
#include "mcp/rpc.h"
#include "proto/text.h"

#define META(name) "io.modelcontextprotocol/" name
#define LIST_TTL_MS 3600000
#define LIMIT_RPC_BATCH 64

/* The part of the budget that is left for what stands around a result. */
#define ENVELOPE_BYTES 64

/* Replies that go out together, once the last is in. */
struct mcp_batch {
    struct buf replies;
    size_t holders;
};

struct request {
    struct mcp_server *server;
    struct mcp_batch *batch;
    struct rpc_request rpc;
    const json_t *meta;
    size_t size;
    bool modern;
};

static void send_line(struct mcp_server *server, struct mcp_batch *batch, struct buf *text)
{
    if (batch) {
        buf_add_text(&batch->replies, batch->replies.size ? "," : "[");
        buf_add(&batch->replies, text->data, text->size);
    } else {
        buf_add_text(text, "\n");
        server->send(text);
    }
    buf_free(text);
}

/* Takes the reference. */
static void send_message(struct mcp_server *server, struct mcp_batch *batch, json_t *message)
{
    struct buf text = {0};
    json_write(&text, message);
    json_decref(message);
    send_line(server, batch, &text);
}

static void release_batch(struct mcp_server *server, struct mcp_batch *batch)
{
    if (!batch || --batch->holders > 0)
        return;
    if (batch->replies.size > 0) {
        buf_add_text(&batch->replies, "]");
        send_line(server, NULL, &batch->replies);
    }
    free(batch);
}

static json_t *server_info(void)
{
    return json_pack("{ssss}", "name", "carrel", "version", CARREL_VERSION);
}

/* What the era asks of every result, as a new object. */
static json_t *era_members(bool modern)
{
    return modern ? json_pack("{sss{so}}", "resultType", "complete", "_meta", META("serverInfo"),
                              server_info())
                  : json_object();
}

static json_t *cacheable_result(const struct request *request, json_t *result, bool modern)
{
    json_object_update_new(result, era_members(modern));
    if (modern)
        json_object_update_new(result,
                               json_pack("{siss}", "ttlMs", LIST_TTL_MS, "cacheScope", "public"));
    return rpc_result(request->rpc.id, result);
}

static bool drops_images(const json_t *client)
{
    const char *name = json_get_text(client, "name", "");
    return strcasestr(name, "codex") || strcasestr(name, "opencode") ||
           (text_is(name, "claude-code") &&
            strverscmp(json_get_text(client, "version", ""), "2.1.128") < 0);
}

static json_t *on_initialize(const struct request *request)
{
    const json_t *params = request->rpc.params;
    request->server->client_drops_images = drops_images(json_object_get(params, "clientInfo"));
    return rpc_result(request->rpc.id,
                      json_pack("{sss{s{}}soss}", "protocolVersion",
                                mcp_negotiate(json_get_text(params, "protocolVersion", NULL)),
                                "capabilities", "tools", "serverInfo", server_info(),
                                "instructions", tool_instructions));
}

static json_t *on_discover(const struct request *request)
{
    return cacheable_result(request,
                            json_pack("{sos{s{}}ss}", "supportedVersions",
                                      json_from_words(mcp_versions), "capabilities", "tools",
                                      "instructions", tool_instructions),
                            true);
}

static json_t *on_ping(const struct request *request)
{
    return rpc_result(request->rpc.id, era_members(request->modern));
}

static json_t *on_list(const struct request *request)
{
    if (*json_get_text(request->rpc.params, "cursor", ""))
        return rpc_error(request->rpc.id, RPC_INVALID_PARAMS,
                         "There is one page of tools. Leave out the cursor.");
    return cacheable_result(request, json_pack("{so}", "tools", tool_describe_all()),
                            request->modern);
}

static struct mcp_call *find_call(struct mcp_server *server, const json_t *id)
{
    struct mcp_call *call;
    TAILQ_FOREACH (call, &server->calls, link)
        if (json_equal(call->id, id))
            break;
    return call;
}

static void free_call(struct mcp_call *call)
{
    TAILQ_REMOVE(&call->server->calls, call, link);
    release_batch(call->server, call->batch);
    json_decref(call->id);
    json_decref(call->arguments);
    json_decref(call->progress_token);
    free(call);
}

static struct mcp_call *new_call(const struct request *request, const struct tool *tool)
{
    json_t *token = json_object_get(request->meta, "progressToken");
    const json_t *client = json_object_get(request->meta, META("clientInfo"));
    struct mcp_call *call = xalloc(sizeof(*call));
    *call = (struct mcp_call){
        .tool = tool,
        .size = request->size,
        .progress_token =
            json_is_string(token) || json_is_integer(token) ? json_incref(token) : NULL,
        .server = request->server,
        .batch = request->batch,
        .id = json_incref(request->rpc.id),
        .modern = request->modern,
        .client_drops_images = client ? drops_images(client) : request->server->client_drops_images,
    };
    if (call->batch)
        call->batch->holders++;
    TAILQ_INSERT_TAIL(&call->server->calls, call, link);
    return call;
}

static json_t *on_call(const struct request *request)
{
    const char *name = json_get_text(request->rpc.params, "name", "");
    const struct tool *tool = tool_named(name);
    if (!tool)
        return rpc_error(request->rpc.id, RPC_INVALID_PARAMS,
                         "Unknown tool \"%.128s\". tools/list gives the names.", name);
    struct mcp_call *call = new_call(request, tool);
    AUTO_MSG struct msg refusal = {0};
    call->arguments =
        tool_check(tool, json_object_get(request->rpc.params, "arguments"), &refusal.body);
    if (call->arguments)
        request->server->call(call);
    else
        mcp_call_answer(call, &refusal);
    return NULL;
}

/* Each gives the reply, or NULL where that is seen to. */
static const struct {
    const char *name;
    json_t *(*serve)(const struct request *request);
} methods[] = {
    {"tools/call", on_call},          {"tools/list", on_list}, {"initialize", on_initialize},
    {"server/discover", on_discover}, {"ping", on_ping},
};

/* NULL if the request is fit for its era. */
static json_t *check_era(const struct request *request)
{
    json_t *version = json_object_get(request->meta, META("protocolVersion"));
    if (!request->modern && !text_is(request->rpc.method, "server/discover"))
        return NULL;
    if (json_is_string(version) && !text_is(json_string_value(version), MCP_VERSION_MODERN)) {
        json_t *reply = rpc_error(request->rpc.id, RPC_UNSUPPORTED_VERSION,
                                  "Unsupported protocol version. Use " MCP_VERSION_MODERN
                                  ", or `initialize` for an earlier one.");
        json_object_set_new(
            json_object_get(reply, "error"), "data",
            json_pack("{sosO}", "supported", json_from_words(mcp_versions), "requested", version));
        return reply;
    }
    if (!json_is_string(version) ||
        !json_is_object(json_object_get(request->meta, META("clientCapabilities"))))
        return rpc_error(request->rpc.id, RPC_INVALID_PARAMS, "params._meta must have %s and %s.",
                         META("protocolVersion"), META("clientCapabilities"));
    return NULL;
}

static json_t *serve(struct request *request)
{
    const struct rpc_request *rpc = &request->rpc;
    request->meta = json_object_get(rpc->params, "_meta");
    request->modern = json_object_get(request->meta, META("protocolVersion")) != NULL;
    if (rpc->params && !json_is_object(rpc->params))
        return rpc_error(rpc->id, RPC_INVALID_PARAMS, "params must be an object.");
    json_t *refusal = check_era(request);
    if (refusal)
        return refusal;
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (text_is(rpc->method, methods[i].name))
            return methods[i].serve(request);
    return rpc_error(rpc->id, RPC_METHOD_NOT_FOUND, "Unknown method \"%.128s\".", rpc->method);
}

static void notice(struct mcp_server *server, const struct rpc_request *rpc)
{
    struct mcp_call *call = text_is(rpc->method, "notifications/cancelled")
                                ? find_call(server, json_object_get(rpc->params, "requestId"))
                                : NULL;
    if (call) {
        server->cancel(call);
        free_call(call);
    }
}

static void receive(struct mcp_server *server, struct mcp_batch *batch, const json_t *message,
                    size_t size)
{
    struct request request = {.server = server, .batch = batch, .size = size};
    bool valid = rpc_read_request(message, &request.rpc);
    json_t *reply = NULL;
    if (valid && request.rpc.id)
        reply = serve(&request);
    else if (valid)
        notice(server, &request.rpc);
    else if (!json_object_get(message, "result") && !json_object_get(message, "error"))
        reply = rpc_error(request.rpc.id, RPC_INVALID_REQUEST,
                          "A request is an object with \"jsonrpc\": \"2.0\", a method, and a "
                          "string or an integer as its id.");
    if (reply)
        send_message(server, batch, reply);
}

static void on_line(void *arg, json_t *message, size_t size, json_t *refusal)
{
    struct mcp_server *server = arg;
    size_t count = json_array_size(message);
    if (refusal) {
        send_message(server, NULL, json_incref(refusal));
    } else if (count > LIMIT_RPC_BATCH) {
        send_message(server, NULL,
                     rpc_error(NULL, RPC_INVALID_REQUEST,
                               "The batch is over the limit of %d messages.", LIMIT_RPC_BATCH));
    } else if (count == 0) {
        receive(server, NULL, message, size);
    } else {
        struct mcp_batch *batch = xalloc(sizeof(*batch));
        batch->holders = 1;
        for (size_t i = 0; i < count; i++)
            receive(server, batch, json_array_get(message, i), size / count);
        release_batch(server, batch);
    }
}

void mcp_server_open(struct mcp_server *server)
{
    TAILQ_INIT(&server->calls);
}

void mcp_server_feed(struct mcp_server *server, const char *bytes, size_t size)
{
    lines_feed(&server->lines, bytes, size, on_line, server);
}

void mcp_server_end(struct mcp_server *server)
{
    lines_end(&server->lines, on_line, server);
}

void mcp_call_answer(struct mcp_call *call, const struct msg *answer)
{
    struct mcp_server *server = call->server;
    struct buf text = {0};
    buf_reserve(&text, answer->blob.size + 4 * KIB);
    buf_add_text(&text, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_write(&text, call->id);
    buf_add_text(&text, ",\"result\":");
    json_auto_t *extra = era_members(call->modern);
    const struct result_style style = {
        .operation = call->tool->name,
        .extra = extra,
        .structured = server->structured != STRUCTURED_NEVER,
        .structured_beside_image =
            server->structured == STRUCTURED_ALWAYS ||
            (server->structured == STRUCTURED_AUTO && !call->client_drops_images),
        .budget = server->budget - MIN(text.size + ENVELOPE_BYTES, server->budget / 2),
    };
    result_write(&text, answer, &style);
    buf_add_text(&text, "}");
    send_line(server, call->batch, &text);
    free_call(call);
}

void mcp_call_progress(struct mcp_call *call, const char *message)
{
    if (call->progress_token)
        send_message(
            call->server, NULL,
            rpc_request(NULL, "notifications/progress",
                        json_pack("{sOsIso}", "progressToken", call->progress_token, "progress",
                                  (json_int_t)++call->progress, "message", json_text(message))));
}
