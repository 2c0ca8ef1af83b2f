/* Bare Unix sockets, and nng's framing by hand, for what nng itself would never send. */
#pragma once

#include "tests/faults/dice.h"

enum raw_protocol {
    RAW_PAIR = 0x11,
    RAW_REQUEST = 0x30,
};

/* Each gives a blocking socket for `name` in the folder, or -1. */
int raw_listen(const char *folder, const char *name);
int raw_connect(const char *folder, const char *name);

/* These append to what will be written. A message's first word is its protocol's own header. */
void raw_add_greeting(struct buf *out, enum raw_protocol protocol);
void raw_add_message(struct buf *out, uint32_t header, const struct buf *body);

/* Connects, greets, and sends the first part of a message. The caller owns the socket, or -1. */
int raw_stall(const char *folder, const char *name, enum raw_protocol protocol, struct dice *dice);
