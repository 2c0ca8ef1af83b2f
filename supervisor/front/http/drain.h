/* The server's end. After SIGTERM it starts no computer, and serves all else until none is open or
 * CARREL_DRAIN_S has passed. Then, or at once after SIGINT or a second signal, it closes those that
 * are left, sends its last answers, and stops the loop. */
#pragma once

#include "proto/error.h"

bool drain_on_signals(struct error *err);
