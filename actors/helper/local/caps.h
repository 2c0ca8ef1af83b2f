/* How much of the host a computer may take. Disk and processes are always capped; memory and
 * processor time are where the host lets us make a cgroup. */
#pragma once

#include "proto/json.h"

#define LIMIT_DISK_FILES 262144

enum cap {
    CAP_MEMORY,
    CAP_PROCESSORS, /* an even share of them, and at most `cpus` */
    CAP_PROCESSES,  /* only with root, who has other ids, each with an allowance of its own */
    CAP_KINDS,
};

struct caps {
    int64_t disk_mib, memory_mib, processes;
    double cpus; /* 0 for no cap */
    bool has_root;

    char *name; /* of its cgroups */
    struct cap_cgroup {
        char *path; /* where it is or will be, or NULL. On version 2 both are the same. */
        bool version_1, made;
        char *lack; /* why the cap does not hold, and the way out; or NULL */
    } cgroups[CAP_KINDS];
    int join_fds[CAP_KINDS]; /* for the sandbox; 0 where there is none */
};

/* Reads the settings. */
bool caps_read(struct caps *caps, const char *sandbox_id, struct error *err);

/* Finds the places for the cgroups, for which this process may have to move. Then record them. */
void caps_place(struct caps *caps);
void caps_record(const struct caps *caps, json_t *record);

/* The same caps for a second sandbox, beside the first, in cgroups that are yet to be made. */
void caps_twin(const struct caps *caps, struct caps *twin);

/* Makes the cgroups, as far as the host allows. */
void caps_apply(struct caps *caps);

/* Adds a sentence to the list for each cap that does not hold. */
void caps_warn(const struct caps *caps, json_t *warnings);

/* These remove the cgroups, once their processes have ended. The second is for another helper's
 * record, touches only what bears that sandbox's name, and adds what is left to `resources`. */
bool caps_remove(const struct caps *caps, struct error *err);
bool caps_remove_recorded(const json_t *record, struct words *resources, struct error *err);

void caps_free(struct caps *caps);
