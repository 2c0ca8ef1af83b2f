/* The driver's front door: who may ask, and which module answers. */
#pragma once

#include "proto/memory.h"

void routes_set_token(const char *token);

/* Serves the socket from now on. `on_tcp` has browsers turned away. */
void routes_serve(int listen_fd, bool on_tcp);
