/* How much of the host a computer may take. Disk and processes are always capped; memory is where
 * the host lets us make a cgroup. */
#pragma once

#include "proto/error.h"

#define DEFAULT_DISK_MIB 2048 /* for each of the home, /tmp, /run and /dev/shm */
#define DEFAULT_MEMORY_MIB 4096
#define DEFAULT_MAX_PROCESSES 1024
#define LIMIT_DISK_FILES 262144

struct caps {
    int64_t disk_mib, memory_mib, processes;
    char *cgroup; /* where its cgroup is, or would be; NULL if the host has no place for one */
    const struct cgroup_kind *kind;
    int join_fd; /* for the sandbox; 0 unless the cgroup has been made */
};

/* Reads the settings, and finds the place for the cgroup. */
bool caps_read(struct caps *caps, const char *sandbox_id, struct error *err);

/* Whether memory is now capped. */
bool caps_make_cgroup(struct caps *caps);

/* Once its processes have ended. NULL, or one that is not there, is no failure. */
bool caps_remove_cgroup(const char *cgroup, struct error *err);

void caps_free(struct caps *caps);
