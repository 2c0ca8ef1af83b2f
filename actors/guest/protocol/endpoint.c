#include "actors/guest/protocol/endpoint.h"

#include "actors/guest/protocol/reply.h"
#include "mcp/rpc.h"
#include "proto/limits.h"
#include "proto/text.h"

#define HTTP_ACCEPTED 202

/* Far above the longest call. Parsing more would hold up everybody's input. */
#define LIMIT_MCP_BODY_BYTES MIB

json_t *endpoint_result(json_t *text, bool is_error)
{
    return JSON_OBJECT(
        {"isError", json_boolean(is_error)},
        {"content", JSON_ARRAY(JSON_OBJECT({"type", json_string("text")}, {"text", text}))});
}

static json_t *greet(const struct endpoint *endpoint, const struct rpc_request *request)
{
    const char *version = mcp_negotiate(json_get_text(request->params, "protocolVersion", NULL));
    return JSON_OBJECT({"protocolVersion", json_text(version)},
                       {"capabilities", JSON_OBJECT({"tools", json_object()})},
                       {"serverInfo", JSON_OBJECT({"name", json_text(endpoint->name)},
                                                  {"version", json_text(CARREL_VERSION)})});
}

static void serve_request(const struct endpoint *endpoint, struct exchange *exchange,
                          const struct rpc_request *request)
{
    const char *tool = json_get_text(request->params, "name", "");
    json_t *result = NULL;
    if (text_is(request->method, "tools/call")) {
        if (endpoint->call(exchange, request->id, tool,
                           json_object_get(request->params, "arguments")))
            return;
        result = endpoint_result(
            json_format("there is no tool %.100s; tools/list names them", tool), true);
    } else if (text_is(request->method, "tools/list")) {
        result = JSON_OBJECT({"tools", endpoint->list()});
    } else if (text_is(request->method, "initialize")) {
        result = greet(endpoint, request);
    } else if (text_is(request->method, "ping")) {
        result = json_object();
    }
    exchange_reply_json(exchange, HTTP_OK,
                        result ? rpc_result(request->id, result)
                               : rpc_error(request->id, RPC_METHOD_NOT_FOUND,
                                           "there is no method %.100s", request->method));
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

void endpoint_serve(const struct endpoint *endpoint, struct exchange *exchange)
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
        serve_request(endpoint, exchange, &request);
}
