/* A program as process 1 of its own namespaces. Killing it ends all that it started, and every
 * mount goes with the last process. It is killed when the helper dies. */
#pragma once

#include <sys/types.h>

#include "actors/helper/local/rootfs.h"

#define SANDBOX_MAX_FDS 4

enum sandbox_power {
    SANDBOX_USER,   /* the desktop's user, with no capability */
    SANDBOX_SUDOER, /* the same, but a set-id program makes it the next */
    SANDBOX_ROOT,   /* root, with what installing needs: it cannot mount */
    SANDBOX_ADMIN,  /* root, with every capability in its namespaces */
    SANDBOX_CRIU,   /* the same with no filter, which a restored computer would have twice */
};

struct sandbox_spec {
    const char *const *argv; /* argv[0] is looked up on the PATH in `env` */
    const char *const *env;
    int fds[SANDBOX_MAX_FDS]; /* fds[i] becomes its descriptor i */
    int fd_count;

    struct rootfs rootfs;
    const struct rootfs *beside; /* for a restore: another, which is only assembled */
    enum sandbox_power power;
    bool host_network;     /* otherwise it has only its own loopback */
    int most_processes;    /* threads included; 0 for no cap */
    const int *cgroup_fds; /* each that is not 0 is a file by which it joins a cgroup */
    size_t cgroup_count;
};

/* Gives the pid once the program runs, or -1. */
pid_t sandbox_spawn(const struct sandbox_spec *spec, struct error *err);

/* The same for a program that stays among the host's processes, with mounts of its own, and has
 * the ids, network, host name and cgroups' names of a sandbox. `pidfd` is a process in that. */
pid_t sandbox_visit(int pidfd, const struct sandbox_spec *spec, struct error *err);
