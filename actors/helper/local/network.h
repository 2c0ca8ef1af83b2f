/* The outbound network of a computer. slirp4netns carries its connections as the host's own, so a
 * firewall inside its namespace, which it has no power to change, keeps them from the host and from
 * private addresses. */
#pragma once

#include <sys/types.h>

#include "actors/helper/output.h"
#include "actors/runtime/process/child.h"

struct network {
    struct child_watch relay;
    int status;
    struct output complaints;
    int exit_fd; /* -1 at first. The relay ends when this closes, so with the helper at the latest
                  */
};

/* Whether the settings are valid and the host has the parts. */
bool network_check(struct error *err);

/* Connects the namespace of that process. Call network_close() after a failure too. */
bool network_open(struct network *network, pid_t pid, struct error *err);
void network_close(struct network *network);

/* A stream socket in the network of the sandbox with that process, whether or not it has a way
 * out; or -1. */
int network_make_socket(int pidfd, int family);
