#include "mcp/rpc.h"

#include "proto/text.h"

const char *const mcp_versions[] = {
    MCP_VERSION_MODERN, MCP_VERSION_LEGACY, "2025-06-18", "2025-03-26", "2024-11-05", NULL,
};

const char *mcp_negotiate(const char *requested)
{
    for (const char *const *version = &mcp_versions[1]; *version; version++)
        if (text_is(requested, *version))
            return *version;
    return MCP_VERSION_LEGACY;
}

json_t *mcp_server_info(void)
{
    return JSON_OBJECT({"name", json_string("carrel")}, {"version", json_string(CARREL_VERSION)});
}

json_t *mcp_era_members(bool modern)
{
    return modern ? JSON_OBJECT({"resultType", json_string("complete")},
                                {"_meta", JSON_OBJECT({MCP_META("serverInfo"), mcp_server_info()})})
                  : json_object();
}

bool rpc_read_request(const json_t *message, struct rpc_request *request)
{
    json_t *id = json_object_get(message, "id");
    json_t *params = json_object_get(message, "params");
    *request = (struct rpc_request){
        .id = json_is_string(id) || json_is_integer(id) ? id : NULL,
        .method = json_get_text(message, "method", NULL),
        .params = json_is_null(params) ? NULL : params,
    };
    return request->id == id && request->method &&
           text_is(json_get_text(message, "jsonrpc", NULL), "2.0");
}

json_t *rpc_request(json_t *id, const char *method, json_t *params)
{
    return JSON_OBJECT({"jsonrpc", json_string("2.0")}, {"id", json_incref(id)},
                       {"method", json_text(method)}, {"params", params});
}

json_t *rpc_result(json_t *id, json_t *result)
{
    return JSON_OBJECT({"jsonrpc", json_string("2.0")}, {"id", json_incref(id)},
                       {"result", result});
}

json_t *rpc_error(json_t *id, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    return JSON_OBJECT(
        {"jsonrpc", json_string("2.0")}, {"id", json_incref(id)},
        {"error", JSON_OBJECT({"code", json_integer(code)}, {"message", json_text(text)})});
}

json_t *rpc_error_unsupported(json_t *id, json_t *version)
{
    json_t *reply = rpc_error(id, RPC_UNSUPPORTED_VERSION,
                              "Unsupported protocol version. Use " MCP_VERSION_MODERN
                              ", or `initialize` for an earlier one.");
    JSON_PUT(json_object_get(reply, "error"),
             {"data", JSON_OBJECT({"supported", json_from_words(mcp_versions)},
                                  {"requested", json_incref(version)})});
    return reply;
}

json_t *rpc_error_incomplete_meta(json_t *id)
{
    return rpc_error(id, RPC_INVALID_PARAMS, "params._meta must have %s and %s.",
                     MCP_META("protocolVersion"), MCP_META("clientCapabilities"));
}
