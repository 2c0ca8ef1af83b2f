/* What a computer's init reads on its stdin: one line of settings, then each app's seed, or the
 * files of a snapshot. */
#pragma once

#include "actors/helper/plan.h"

#define GUEST_FOLDER "/opt/carrel"
#define GUEST_PROGRAM (GUEST_FOLDER "/carrel-guest")

/* Writes it all to `fd`, turning the loop while that is full. `listen_fd` is the number under which
 * init inherits the driver's socket, or -1. Keep `fd` open afterwards: its end ends the computer.
 */
bool greeting_send(const struct plan *plan, int fd, int listen_fd, struct error *err);

/* A restored init has all that, and is only told who it now is. */
void greeting_send_to_copy(const struct plan *plan, int fd);
