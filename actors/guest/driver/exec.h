/* computer-exec/v1: running a command as the user, once for each request id. */
#pragma once

void exec_open(void);
