#include "mcp/server.h"

#include "mcp/rpc.h"
#include "mcp/tools.h"
#include "proto/text.h"

#define LIST_TTL_MS 3600000
#define LIMIT_RPC_BATCH 64

/* The part of the budget that is left for what stands around a result. */
#define ENVELOPE_BYTES 96

/* Replies that go out together, once the last is in. */
struct mcp_batch {
    struct mcp_sink collector;
    const struct mcp_sink *sink;
    struct buf replies;
    size_t holders;
};

struct request {
    struct mcp_server *server;
    const struct mcp_sink *sink;
    struct mcp_batch *batch;
    struct rpc_request rpc;
    const json_t *meta;
    bool modern;
};

void mcp_sink_send(const struct mcp_sink *sink, json_t *message)
{
    if (sink->send_json) {
        sink->send_json(sink->arg, message);
        return;
    }
    struct buf text = {0};
    json_write(&text, message);
    json_decref(message);
    sink->send(sink->arg, &text, 1);
}

static void collect(void *arg, struct buf *parts, size_t count)
{
    struct mcp_batch *batch = arg;
    buf_add_text(&batch->replies, batch->replies.size ? "," : "[");
    for (size_t i = 0; i < count; buf_free(&parts[i++]))
        buf_add(&batch->replies, parts[i].data, parts[i].size);
}

static void release_batch(struct mcp_batch *batch)
{
    if (!batch || --batch->holders > 0)
        return;
    if (batch->replies.size > 0) {
        buf_add_text(&batch->replies, "]");
        batch->sink->send(batch->sink->arg, &batch->replies, 1);
    }
    free(batch);
}

static json_t *cacheable_result(const struct request *request, json_t *result, bool modern)
{
    json_object_update_new(result, mcp_era_members(modern));
    if (modern)
        JSON_PUT(result, {"ttlMs", json_integer(LIST_TTL_MS)},
                 {"cacheScope", json_string("public")});
    return rpc_result(request->rpc.id, result);
}

static bool drops_images(const json_t *client)
{
    const char *name = json_get_text(client, "name", "");
    return strcasestr(name, "codex") || strcasestr(name, "opencode") ||
           (text_is(name, "claude-code") &&
            strverscmp(json_get_text(client, "version", ""), "2.1.128") < 0);
}

static json_t *describe_offer(const struct request *request)
{
    return JSON_OBJECT({"capabilities", JSON_OBJECT({"tools", json_object()})},
                       {"instructions", tools_instruct(request->server->caller)});
}

static json_t *on_initialize(const struct request *request)
{
    const json_t *params = request->rpc.params;
    request->server->client_drops_images = drops_images(json_object_get(params, "clientInfo"));
    const char *version = mcp_negotiate(json_get_text(params, "protocolVersion", NULL));
    return rpc_result(request->rpc.id,
                      JSON_PUT(describe_offer(request), {"protocolVersion", json_string(version)},
                               {"serverInfo", mcp_server_info()}));
}

static json_t *on_discover(const struct request *request)
{
    return cacheable_result(
        request,
        JSON_PUT(describe_offer(request), {"supportedVersions", json_from_words(mcp_versions)}),
        true);
}

static json_t *on_ping(const struct request *request)
{
    return rpc_result(request->rpc.id, mcp_era_members(request->modern));
}

static json_t *on_list(const struct request *request)
{
    if (*json_get_text(request->rpc.params, "cursor", ""))
        return rpc_error(request->rpc.id, RPC_INVALID_PARAMS,
                         "There is one page of tools. Leave out the cursor.");
    return cacheable_result(
        request, JSON_OBJECT({"tools", tools_describe(request->server->caller)}), request->modern);
}

static struct mcp_call *find_call(struct mcp_server *server, const json_t *id)
{
    struct mcp_call *call;
    TAILQ_FOREACH (call, &server->calls, link)
        if (json_equal(call->id, id))
            break;
    return call;
}

static struct result_style choose_style(const struct request *request)
{
    const struct mcp_server *server = request->server;
    const json_t *client = json_object_get(request->meta, MCP_META("clientInfo"));
    bool drops = client ? drops_images(client) : server->client_drops_images;
    AUTO_FREE char *id = json_show(request->rpc.id);
    return (struct result_style){
        .modern = request->modern,
        .structured = server->structured != STRUCTURED_NEVER,
        .structured_beside_image = server->structured == STRUCTURED_ALWAYS ||
                                   (server->structured == STRUCTURED_AUTO && !drops),
        .budget = server->budget - MIN(strlen(id) + ENVELOPE_BYTES, server->budget / 2),
    };
}

static json_t *on_call(const struct request *request)
{
    const char *name = json_get_text(request->rpc.params, "name", "");
    const struct op *op = op_find(name, request->server->caller);
    if (!op)
        return rpc_error(request->rpc.id, RPC_INVALID_PARAMS,
                         "Unknown tool \"%.128s\". tools/list gives the names.", name);
    json_t *token = json_object_get(request->meta, "progressToken");
    struct mcp_call *call = xalloc(sizeof(*call));
    *call = (struct mcp_call){
        .op = op,
        .style = choose_style(request),
        .progress_token =
            json_is_string(token) || json_is_integer(token) ? json_incref(token) : NULL,
        .server = request->server,
        .sink = request->sink,
        .batch = request->batch,
        .id = json_incref(request->rpc.id),
    };
    if (call->batch)
        call->batch->holders++;
    TAILQ_INSERT_TAIL(&call->server->calls, call, link);
    request->server->call(call, json_object_get(request->rpc.params, "arguments"));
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
    json_t *version = json_object_get(request->meta, MCP_META("protocolVersion"));
    if (!request->modern && !text_is(request->rpc.method, "server/discover"))
        return NULL;
    if (json_is_string(version) && !text_is(json_string_value(version), MCP_VERSION_MODERN))
        return rpc_error_unsupported(request->rpc.id, version);
    if (!json_is_string(version) ||
        !json_is_object(json_object_get(request->meta, MCP_META("clientCapabilities"))))
        return rpc_error_incomplete_meta(request->rpc.id);
    return NULL;
}

static json_t *serve(struct request *request)
{
    const struct rpc_request *rpc = &request->rpc;
    request->meta = json_object_get(rpc->params, "_meta");
    request->modern = json_object_get(request->meta, MCP_META("protocolVersion")) != NULL;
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
        mcp_call_answer(call, NULL);
    }
}

static void receive(struct request request, const json_t *message)
{
    bool valid = rpc_read_request(message, &request.rpc);
    json_t *reply = NULL;
    if (valid && request.rpc.id)
        reply = serve(&request);
    else if (valid)
        notice(request.server, &request.rpc);
    else if (!json_object_get(message, "result") && !json_object_get(message, "error"))
        reply = rpc_error(request.rpc.id, RPC_INVALID_REQUEST,
                          "A request is an object with \"jsonrpc\": \"2.0\", a method, and a "
                          "string or an integer as its id.");
    if (reply)
        mcp_sink_send(request.sink, reply);
}

void mcp_server_open(struct mcp_server *server)
{
    TAILQ_INIT(&server->calls);
}

void mcp_server_receive(struct mcp_server *server, const json_t *message,
                        const struct mcp_sink *sink)
{
    size_t count = json_array_size(message);
    if (count > LIMIT_RPC_BATCH) {
        mcp_sink_send(sink,
                      rpc_error(NULL, RPC_INVALID_REQUEST,
                                "The batch is over the limit of %d messages.", LIMIT_RPC_BATCH));
    } else if (count == 0) {
        receive((struct request){server, sink}, message);
    } else {
        struct mcp_batch *batch = xalloc(sizeof(*batch));
        *batch = (struct mcp_batch){{collect, batch}, sink, .holders = 1};
        for (size_t i = 0; i < count; i++)
            receive((struct request){server, &batch->collector, batch}, json_array_get(message, i));
        release_batch(batch);
    }
}

void mcp_call_answer(struct mcp_call *call, struct buf *result)
{
    if (result) {
        struct buf parts[] = {{0}, buf_move(result), {0}};
        buf_add_text(&parts[0], "{\"jsonrpc\":\"2.0\",\"id\":");
        json_write(&parts[0], call->id);
        buf_add_text(&parts[0], ",\"result\":");
        buf_add_text(&parts[2], "}");
        call->sink->send(call->sink->arg, parts, COUNT_OF(parts));
    }
    TAILQ_REMOVE(&call->server->calls, call, link);
    release_batch(call->batch);
    json_decref(call->id);
    json_decref(call->progress_token);
    free(call);
}

void mcp_call_progress(struct mcp_call *call, const char *message)
{
    if (call->progress_token)
        mcp_sink_send(call->batch ? call->batch->sink : call->sink,
                      rpc_request(NULL, "notifications/progress",
                                  JSON_OBJECT({"progressToken", json_incref(call->progress_token)},
                                              {"progress", json_integer(++call->progress)},
                                              {"message", json_text(message)})));
}
