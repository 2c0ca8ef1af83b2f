/* Archives of bundles: tar, plain or compressed, and for reading zip too. These calls block, and
 * set LC_CTYPE to UTF-8.
 *
 * Both ways, an archive holds only folders, regular files, and links that stay inside it, within
 * LIMIT_BUNDLE_BYTES and LIMIT_BUNDLE_ENTRIES. Anything else fails the call, by name. */
#pragma once

#include "proto/error.h"

/* Writes what the folder holds, with modes, times, hard links and holes. `name` picks the
 * compression by its ending. */
bool archive_pack(int dir_fd, int out_fd, const char *name, struct error *err);

/* Unpacks into an empty folder. After a failure, the caller removes what is there. */
bool archive_unpack(int in_fd, int dir_fd, struct error *err);
