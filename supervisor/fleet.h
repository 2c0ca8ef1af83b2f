/* All of this server's computers: which call goes to which, and whose each child process is. */
#pragma once

#include "supervisor/computer.h"

/* Touches nothing on the host. Fails only for a bad setting. */
bool fleet_open(struct error *err);

/* Takes the call, and answers it now or later. */
void fleet_route(struct call *call);

/* While the client is behind in reading, no computer begins a call. */
void fleet_hold(bool held);

/* Closes every computer, and then calls fn. Calling it again changes nothing. */
void fleet_close(loop_fn *fn);

bool fleet_left_nothing(void);
