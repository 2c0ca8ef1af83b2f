/* A client of the fleet, on any transport. */
#pragma once

#include "mcp/server.h"
#include "supervisor/fleet/call.h"

/* Lives inside its transport, which sets the first group. */
struct session {
    struct owner *owner;     /* whose computers it may use */
    const char *computer_id; /* for an operator or a policy: the one computer that it has */
    bool is_policy;
    const char *server_url; /* as a remote client knows it */

    struct open_calls calls;
    struct mcp_server mcp;
};

/* Reads the settings that all sessions share. */
bool session_configure(struct error *err);

/* After this, mcp_server_receive() on its `mcp` serves a message. */
void session_open(struct session *session);

/* Checks the arguments and routes the call, whose answer goes to the sink, now or later. Until then
 * *named, unless that is NULL, names it. */
void session_submit(struct session *session, const struct op *op, const json_t *arguments,
                    const struct sink *sink, void **named);

/* Cancels those of its calls that have no request_key. */
void session_cancel_unkeyed(struct session *session);

/* Its calls go on, but their sinks are told that no answer will come. */
void session_close(struct session *session);
