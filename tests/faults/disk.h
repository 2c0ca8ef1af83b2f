/* Small disks, and filling them. These need root. */
#pragma once

#include "proto/memory.h"

#define DISK_MIB 128

/* Makes the folder a disk of its own, which only this process and its children see. */
void disk_mount(const char *folder);

/* 0 for a folder that has gone. */
int64_t disk_used_bytes(const char *folder);

/* Takes all the room that is left, in a file with no name, until the descriptor is closed. */
int disk_fill(const char *folder);
