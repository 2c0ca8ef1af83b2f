/* /mcp: MCP over HTTP at its plainest. Replies are JSON, and there are no sessions. */
#include "actors/guest/driver/desktop.h"
#include "actors/guest/driver/tools/run.h"
#include "actors/guest/protocol/reply.h"
#include "mcp/rpc.h"
#include "proto/limits.h"
#include "proto/text.h"

#define HTTP_ACCEPTED 202

/* Far above the longest call. Parsing more would hold up everybody's input. */
#define LIMIT_MCP_BODY_BYTES MIB

static void answer(struct exchange *exchange, const struct rpc_request *request, json_t *result)
{
    exchange_reply_json(exchange, HTTP_OK, rpc_result(request->id, result));
}

static void serve_initialize(struct exchange *exchange, const struct rpc_request *request)
{
    const char *version = mcp_negotiate(json_get_text(request->params, "protocolVersion", NULL));
    answer(exchange, request,
           JSON_OBJECT({"protocolVersion", json_text(version)},
                       {"capabilities", JSON_OBJECT({"tools", json_object()})},
                       {"serverInfo", JSON_OBJECT({"name", json_string("carrel-driver")},
                                                  {"version", json_text(CARREL_VERSION)})}));
}

static void serve_ping(struct exchange *exchange, const struct rpc_request *request)
{
    answer(exchange, request, json_object());
}

static void serve_list(struct exchange *exchange, const struct rpc_request *request)
{
    answer(exchange, request, JSON_OBJECT({"tools", tool_catalogue(true)}));
}

static void serve_call(struct exchange *exchange, const struct rpc_request *request)
{
    const char *name = json_get_text(request->params, "name", "");
    const struct tool *tool = tool_find(name);
    if (tool)
        tool_run_start(exchange, request->id, tool, json_object_get(request->params, "arguments"));
    else
        answer(
            exchange, request,
            JSON_OBJECT({"isError", json_true()},
                        {"content",
                         JSON_ARRAY(JSON_OBJECT(
                             {"type", json_string("text")},
                             {"text", json_format("there is no tool %.100s; tools/list names them",
                                                  name)}))}));
}

static const struct {
    const char *name;
    void (*serve)(struct exchange *exchange, const struct rpc_request *request);
} methods[] = {
    {"tools/call", serve_call},
    {"tools/list", serve_list},
    {"initialize", serve_initialize},
    {"ping", serve_ping},
};

static void serve_request(struct exchange *exchange, const struct rpc_request *request)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (text_is(request->method, methods[i].name)) {
            methods[i].serve(exchange, request);
            return;
        }
    }
    exchange_reply_json(
        exchange, HTTP_OK,
        rpc_error(request->id, RPC_METHOD_NOT_FOUND, "there is no method %.100s", request->method));
}

static json_t *describe_bad_body(size_t size, const json_t *message, json_t *id)
{
    if (size > LIMIT_MCP_BODY_BYTES)
        return rpc_error(NULL, RPC_INVALID_REQUEST,
                         "the body is over %zu bytes (LIMIT_MCP_BODY_BYTES)", LIMIT_MCP_BODY_BYTES);
    if (!message)
        return rpc_error(NULL, RPC_PARSE_ERROR, "the body is not JSON");
    return rpc_error(id, RPC_INVALID_REQUEST, "the body must be one JSON-RPC request");
}

void desktop_serve_mcp(struct exchange *exchange)
{
    if (!reply_needs_verb(exchange, "POST"))
        return;
    size_t size;
    const char *body = exchange_body(exchange, &size);
    json_auto_t *message = size <= LIMIT_MCP_BODY_BYTES ? json_parse(body, size) : NULL;
    struct rpc_request request = {0};
    if (!message || !rpc_read_request(message, &request))
        exchange_reply_json(exchange, HTTP_BADREQUEST,
                            describe_bad_body(size, message, request.id));
    else if (!request.id)
        exchange_reply(exchange, HTTP_ACCEPTED, NULL, NULL);
    else
        serve_request(exchange, &request);
}
