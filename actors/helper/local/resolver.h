/* The host's name service, for programs that see only a part of the host's files. */
#pragma once

#include "actors/helper/local/rootfs.h"

/* The real path of the file that names the host's DNS servers, or NULL. The caller frees it. */
char *resolver_file(void);

/* Adds the mounts by which a sandbox looks names up as the host does. `on_host` says that its root
 * is the host's own, and not an image. */
void resolver_add_mounts(struct rootfs_mount *mount, bool on_host);
