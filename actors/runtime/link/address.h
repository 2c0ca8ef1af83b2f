/* Which addresses a remote owner's download may reach. */
#pragma once

#include <sys/socket.h>

#include "proto/error.h"

/* Beside loopback, these are a host's neighbours and not the internet. */
#define ADDRESS_PRIVATE_RANGES                                                                     \
    "10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.0.0.0/24, 192.168.0.0/16, "     \
    "198.18.0.0/15"

/* Whether CARREL_DOWNLOAD_ALLOW is well formed. */
bool address_check_allowance(struct error *err);

/* Whether that says "all". */
bool address_all_allowed(void);

/* Whether that lists it, or it is public and none of this host's own. */
bool address_is_allowed(const struct sockaddr *address);
