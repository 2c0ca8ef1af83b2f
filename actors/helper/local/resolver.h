/* The host's name service, for programs that see only a part of the host's files. */
#pragma once

#include "actors/helper/local/rootfs.h"

/* For a program that will see only /etc and /run, and knows of no default server. Call it in a
 * mount namespace of that program's own: it may cover /etc. */
bool resolver_simplify(struct error *err);

/* Adds the mounts by which a sandbox looks names up as the host does. `on_host` says that its root
 * is the host's own, and not an image. */
void resolver_add_mounts(struct rootfs_mount *mount, bool on_host);
