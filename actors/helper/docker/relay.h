/* Carries each connection to a Unix socket over a `docker exec` stream of its own, to the driver.
 * A stream takes long to open, so one is always opened ahead. */
#pragma once

#include "proto/error.h"

#define LIMIT_RELAY_STREAMS 32

/* Takes `listen_fd`. */
void relay_open(int listen_fd, const char *container);

/* Ends every stream and waits for its process. Harmless if the relay is not open. */
void relay_close(void);
