/* A start's image is built by a process of its own, the workshop, so that the build can outlast the
 * start. Clients give up on a call long before a large image is built, and then try again.
 *
 * A server has one workshop for each image that is missing. Helpers connect to it, and get its
 * progress and its result. It stops when its server ends, or when no helper is left and the grace
 * after the last cancelled start has run out. */
#pragma once

#include "actors/helper/provider.h"

/* From now on, builds go to a workshop of the server that made this socket. Without one, they stay
 * in this process. */
void workshop_enable(int server_socket_fd);
bool workshop_is_enabled(void);

/* Has the provider's `prepare` run for the image with that key, and waits for it. The caller then
 * builds whatever has been pruned since. */
bool workshop_build(const struct provider *provider, const struct plan *plan, const char *key,
                    struct error *err);

/* What the two sides agree on. */

#define WORKSHOP_SOCKET "socket"

/* The workshop is run as `carrel-helper build FOLDER`, with these descriptors. */
enum workshop_fd {
    WORKSHOP_FD_OWNER = 3, /* the lock on its folder */
    WORKSHOP_FD_LISTEN,
    WORKSHOP_FD_SERVER, /* a pidfd */
    WORKSHOP_FD_COUNT
};

/* A helper sends one byte if its start is cancelled. The workshop sends lines of progress, then
 * this byte, which is in none of them, and a line of JSON: an error, or {}. */
#define WORKSHOP_RESULT_MARK "\036"
