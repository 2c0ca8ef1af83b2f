/* The MCP client's two streams, stdin and stdout, which are never waited for. */
#pragma once

#include "actors/runtime/loop.h"
#include "proto/buf.h"

struct client_events {
    void (*input)(const char *bytes, size_t size);
    void (*gone)(void);           /* its input has ended, or it cannot be written to */
    void (*backlog)(bool behind); /* it has fallen behind in reading, or has caught up */
};

void client_open(const struct client_events *events);

/* Takes the buffer. */
void client_send(struct buf *bytes);

bool client_is_behind(void);
void client_stop_reading(void);

/* Calls fn once all is written, or the client has stopped taking it. */
void client_close(loop_fn *fn);
