#include "mcp/http.h"

#include "mcp/rpc.h"
#include "proto/base64.h"
#include "proto/text.h"

#define ENCODED_OPENING "=?base64?"
#define ENCODED_CLOSING "?="

static const json_t *version_of(const json_t *message)
{
    return json_object_get(json_object_get(json_object_get(message, "params"), "_meta"),
                           MCP_META("protocolVersion"));
}

bool mcp_http_is_modern(const json_t *message)
{
    return version_of(message) != NULL;
}

static bool says(const char *header, const char *text)
{
    size_t frame = strlen(ENCODED_OPENING ENCODED_CLOSING);
    if (!text_starts(header, ENCODED_OPENING) || !text_ends(header, ENCODED_CLOSING) ||
        strlen(header) < frame)
        return text_is(header, text);
    AUTO_BUF struct buf decoded = {0};
    return base64_decode(&decoded, header + strlen(ENCODED_OPENING), strlen(header) - frame) &&
           decoded.size == strlen(text) && text_is(buf_text(&decoded), text);
}

static json_t *refuse_header(const struct rpc_request *rpc, const char *name, const char *wanted)
{
    return rpc_error(rpc->id, RPC_HEADER_MISMATCH,
                     "The header %s must be \"%.128s\", as the body has it.", name, wanted);
}

static json_t *check_legacy(const struct mcp_headers *headers, const struct rpc_request *rpc)
{
    if (!headers->version || text_is(rpc->method, "initialize") ||
        text_is(headers->version, mcp_negotiate(headers->version)))
        return NULL;
    if (text_is(headers->version, MCP_VERSION_MODERN))
        return rpc_error_incomplete_meta(rpc->id);
    json_auto_t *version = json_text(headers->version);
    return rpc_error_unsupported(rpc->id, version);
}

json_t *mcp_http_check(const struct mcp_headers *headers, const json_t *message)
{
    struct rpc_request rpc;
    if (!rpc_read_request(message, &rpc) || !rpc.id)
        return NULL;
    if (!mcp_http_is_modern(message))
        return check_legacy(headers, &rpc);
    const char *version = json_string_value(version_of(message));
    const char *name =
        text_is(rpc.method, "tools/call") ? json_get_text(rpc.params, "name", NULL) : NULL;
    if (version && !text_is(headers->version, version))
        return refuse_header(&rpc, "MCP-Protocol-Version", version);
    if (!says(headers->method, rpc.method))
        return refuse_header(&rpc, "Mcp-Method", rpc.method);
    return name && !says(headers->name, name) ? refuse_header(&rpc, "Mcp-Name", name) : NULL;
}

/* A legacy client would take 404 for the end of its session. */
int mcp_http_status(const json_t *reply, bool modern)
{
    switch (json_get_int(json_object_get(reply, "error"), "code", 0)) {
    case RPC_PARSE_ERROR:
    case RPC_INVALID_REQUEST:
    case RPC_HEADER_MISMATCH:
    case RPC_UNSUPPORTED_VERSION:
        return 400;
    case RPC_INVALID_PARAMS:
        return modern ? 400 : 200;
    case RPC_METHOD_NOT_FOUND:
        return modern ? 404 : 200;
    default:
        return 200;
    }
}
