/* An MCP server of carrel's tools, in both eras, decided by each request. It does no I/O. */
#pragma once

#include <bsd/sys/queue.h>

#include "mcp/lines.h"
#include "mcp/tool.h"
#include "proto/msg.h"

enum structured_content {
    STRUCTURED_AUTO, /* not beside an image, for the clients that would then drop the image */
    STRUCTURED_ALWAYS,
    STRUCTURED_NEVER,
};

/* A tools/call whose arguments are valid. It lives until it is answered or cancelled. */
struct mcp_call {
    const struct tool *tool;
    json_t *arguments;
    size_t size; /* of its request */
    json_t *progress_token;
    void *owner; /* for the server's user */

    TAILQ_ENTRY(mcp_call) link;
    struct mcp_server *server;
    struct mcp_batch *batch;
    json_t *id;
    int64_t progress;
    bool modern, client_drops_images;
};

/* Set the first group, and zero the rest. */
struct mcp_server {
    void (*send)(struct buf *line); /* may take the buffer */
    void (*call)(struct mcp_call *call);
    void (*cancel)(struct mcp_call *call); /* which is freed on return */
    size_t budget;
    enum structured_content structured;

    struct lines lines;
    TAILQ_HEAD(, mcp_call) calls;
    bool client_drops_images;
};

void mcp_server_open(struct mcp_server *server);
void mcp_server_feed(struct mcp_server *server, const char *bytes, size_t size);
void mcp_server_end(struct mcp_server *server);

/* Replies, and frees the call. The answer must pass answer_check(). */
void mcp_call_answer(struct mcp_call *call, const struct msg *answer);

/* Does nothing for a call without a progress token. */
void mcp_call_progress(struct mcp_call *call, const char *message);
