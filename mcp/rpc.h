/* JSON-RPC 2.0 messages, and the revisions of MCP. For servers and clients alike. */
#pragma once

#include "proto/json.h"

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_FAILED = -32000,
    RPC_HEADER_MISMATCH = -32020,
    RPC_UNSUPPORTED_VERSION = -32022,
};

#define MCP_VERSION_MODERN "2026-07-28" /* has no `initialize` */
#define MCP_VERSION_LEGACY "2025-11-25" /* the last that has */

/* Every revision that carrel speaks, newest first. The list ends in NULL. */
extern const char *const mcp_versions[];

/* The revision with which to answer an `initialize` that asks for `requested`, which may be NULL.
 */
const char *mcp_negotiate(const char *requested);

#define MCP_META(name) "io.modelcontextprotocol/" name

/* New objects: carrel's name and version, and what the era asks of every result. */
json_t *mcp_server_info(void);
json_t *mcp_era_members(bool modern);

/* All members are lent by the message. */
struct rpc_request {
    json_t *id; /* NULL in a notification */
    const char *method;
    json_t *params; /* NULL when left out */
};

/* False if the message is no request or notification. The id is set even then, if it has one. */
bool rpc_read_request(const json_t *message, struct rpc_request *request);

/* These give new messages. They borrow `id`, and take the reference of `params` or `result`. */
json_t *rpc_request(json_t *id, const char *method, json_t *params); /* NULL id: a notification */
json_t *rpc_result(json_t *id, json_t *result);
json_t *rpc_error(json_t *id, int code, const char *format, ...) PRINTF(3, 4); /* id may be NULL */

/* The errors for a revision that is not spoken, and for a modern request that lacks its members. */
json_t *rpc_error_unsupported(json_t *id, json_t *version);
json_t *rpc_error_incomplete_meta(json_t *id);
