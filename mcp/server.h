/* One client's MCP conversation, in both eras, decided by each request. It does no I/O. */
#pragma once

#include <bsd/sys/queue.h>

#include "mcp/result.h"
#include "proto/ops/op.h"

enum structured_content {
    STRUCTURED_AUTO, /* not beside an image, for the clients that would then drop the image */
    STRUCTURED_ALWAYS,
    STRUCTURED_NEVER,
};

/* Where the replies to one message go. It must last until its calls are over. */
struct mcp_sink {
    /* Gets one JSON message, in parts that it takes. */
    void (*send)(void *arg, struct buf *parts, size_t count);
    void *arg;
    /* If set, it takes all messages but tools' results and batches, unwritten. */
    void (*send_json)(void *arg, json_t *message);
};

/* A tools/call. It lives until it is answered or cancelled. */
struct mcp_call {
    const struct op *op;
    struct result_style style;
    json_t *progress_token;
    void *work; /* for the server's user */

    TAILQ_ENTRY(mcp_call) link;
    struct mcp_server *server;
    const struct mcp_sink *sink;
    struct mcp_batch *batch;
    json_t *id;
    int64_t progress;
};

/* Set the first group, and zero the rest. */
struct mcp_server {
    void (*call)(struct mcp_call *call, const json_t *unchecked_arguments);
    void (*cancel)(struct mcp_call *call); /* which is freed on return */
    void *arg;
    enum caller caller;
    size_t budget;
    enum structured_content structured;

    TAILQ_HEAD(, mcp_call) calls;
    bool client_drops_images;
};

void mcp_server_open(struct mcp_server *server);

/* Serves a message, or a batch of them. */
void mcp_server_receive(struct mcp_server *server, const json_t *message,
                        const struct mcp_sink *sink);

/* Takes the message's reference. */
void mcp_sink_send(const struct mcp_sink *sink, json_t *message);

/* Replies with what result_write() made, which it takes, unless that is NULL. It frees the call. */
void mcp_call_answer(struct mcp_call *call, struct buf *result);

/* Does nothing for a call without a progress token. */
void mcp_call_progress(struct mcp_call *call, const char *message);
