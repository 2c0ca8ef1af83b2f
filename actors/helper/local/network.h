/* The outbound network of a computer. slirp4netns carries its connections as the host's own, so a
 * firewall inside its namespace, which it has no power to change, keeps them from the host and from
 * private addresses. */
#pragma once

#include <sys/types.h>

#include "proto/error.h"

/* Whether the settings are valid and the host has the parts. */
bool network_check(struct error *err);

/* Connects the namespace of that process. Call network_close() after a failure too. */
bool network_open(pid_t pid, struct error *err);
void network_close(void);
