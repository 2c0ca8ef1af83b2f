/* The driver's front door: who may ask, and which module answers. */
#pragma once

#include "proto/memory.h"

/* Serves the socket from now on. The token is copied. `on_tcp` has browsers turned away. */
void routes_serve(int listen_fd, const char *token, bool on_tcp);
