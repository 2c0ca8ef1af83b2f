/* Downloads share the host's network. Those of a layer with addresses that a remote owner chose go
 * through carrel-gate, a proxy that connects only to public ones. It judges each connection, so
 * neither a redirect nor a name that changes its address gets past. */
#pragma once

#include <sys/types.h>

#include "actors/helper/image/layer.h"

#define GATE_LISTEN_FD 3

/* A zeroed one is not in use. */
struct gate {
    pid_t pid;
    int port;
};

bool gate_is_needed(const struct layer *layer);

/* Does nothing if the layer needs none. */
bool gate_open(struct gate *gate, const struct layer *layer, const struct base *base,
               struct error *err);

/* Adds a download's NAME=value words: the host's, with the gate as the proxy if it is in use. */
void gate_add_environment(const struct gate *gate, struct words *env);

void gate_close(struct gate *gate);
