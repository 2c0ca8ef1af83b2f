/* One of a computer's writable folders, which is a tmpfs, as a run of bytes. Unlike a listing it
 * has all that a running program could notice, such as sockets, attributes, the order of names, and
 * the numbers of inodes: SQLite stops writing to a database whose number has changed. */
#pragma once

#include "proto/error.h"

/* Appends it to the file. Nothing may change it meanwhile. */
bool pack_write(const char *folder, int fd, struct error *err);

/* Reads the next from the file's position, into a tmpfs that is new. */
bool pack_read(int fd, const char *folder, struct error *err);
