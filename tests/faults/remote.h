/* How the harness reaches a server that listens. Each message has a connection of its own, and is
 * seen to have been read before the next is sent, so that they keep their order. */
#pragma once

#include "proto/buf.h"
#include "tests/faults/dice.h"

#define REMOTE_TOKEN "0f3c6a9d1e4b7205"
#define REMOTE_OTHER_TOKEN "8b5e2d7a4c1f9360"

/* `announcement` is the server's first line. `fn` gets the body of each reply. */
void remote_open(const char *announcement, void (*fn)(const char *body, size_t size));

void remote_send(const char *message);

/* Loses each open connection, some several times and at any point of the request, and sends that
 * again. `dropped` says which messages are no longer wanted. */
void remote_lose_connections(struct dice *dice, bool (*dropped)(const char *message));

bool remote_is_idle(void);
void remote_close_all(void);

/* For faults: a blocking connection, and a whole POST of that message. */
int remote_dial(void);
void remote_write_post(struct buf *out, const char *token, const char *message, bool closes);

/* Sends the bytes, and appends all that comes back. Gives its status, or 0. */
int remote_exchange(const struct buf *request, struct buf *answer);
