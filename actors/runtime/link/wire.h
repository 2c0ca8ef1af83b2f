/* A link of two nng sockets, one for each direction, that carries runs of bytes in order. All that
 * nng's faults call for is here. Main thread only. */
#pragma once

#include "proto/error.h"

struct wire;

/* Is lent the next run of bytes. It may close the wire. */
typedef void wire_fn(void *arg, const char *bytes, size_t size);

/* One end listens at `name` in the folder, and then the other dials it. NULL on failure. Signals
 * that the loop handles must be blocked by now, since nng starts threads. */
struct wire *wire_open(const char *folder, const char *name, bool listens, wire_fn *fn, void *arg,
                       struct error *err);

/* Never blocks. False, with nothing sent, when the peer is thousands of messages behind. */
bool wire_send(struct wire *wire, const void *bytes, size_t size);

/* While it is held, nothing is delivered. */
void wire_hold(struct wire *wire, bool held);

/* Drops what is on its way. The peer must be dead or dying. Takes NULL. */
void wire_close(struct wire *wire);
