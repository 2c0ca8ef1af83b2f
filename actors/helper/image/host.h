/* What downloads borrow from the host: mirrors, proxies, certificates and credentials. None of it
 * is part of a layer's key, and only downloads see it. */
#pragma once

#include "actors/helper/image/layer.h"
#include "proto/words.h"

/* Writes, in a new folder that the steps see as BUILD_HOST:
 *   sources.list  the base's archive on the host's mirror, with no credentials; empty if the host
 *                 knows none, and the image's own sources then apply
 *   apt.conf      the host's Acquire settings, less proxies behind a gate, and the way to the next
 * two auth.conf     credentials keyring.gpg   host_keyring()'s content ca.crt        the
 * certificates that the host trusts */
bool host_stage(const struct base *base, const struct layer *layer, const char *folder,
                struct error *err);

/* Adds the addresses of the host's mirrors for the base and for pip, less their credentials. */
void host_list_mirrors(const struct base *base, struct words *urls);

/* The file of keys that sign the mirror in place of the distribution's own, or NULL. */
const char *host_keyring(void);

/* Advice such as "Run `sudo apt-get install NAME`", or NULL if this host's apt has no such package.
 * The caller frees it. */
char *host_install_command(const char *package);

/* Adds the NAME=value words that a download needs. They may hold credentials. */
void host_environment(struct words *env);
