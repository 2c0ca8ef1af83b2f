/* A container that lives for as long as we hold its stdin, so that it cannot outlast us even if we
 * are killed. A helper has one at a time: first those of its builds, then its computer's. */
#pragma once

#include "actors/helper/output.h"
#include "actors/runtime/process/child.h"
#include "proto/words.h"

struct container {
    char *name;   /* NULL while there is none, as in a zeroed struct */
    int stdin_fd; /* of its command */

    char *sandbox_id;
    struct child_watch client; /* `docker run` */
    int status;
    struct output complaints;
    struct watch greeted;
    int stdout_fd;
    bool settled, running, stopping;
};

struct container_spec {
    const char *sandbox_id;
    const char *image;
    const char *const *options; /* of `docker run` */
    const char *const *command; /* it gets an empty environment, and must end when its stdin does */
    bool with_proxies;          /* the CLI may add those of its own settings */
};

/* Begins a `docker run` of a container of that sandbox, with the options that all of ours have. */
void container_begin_command(struct words *command, const char *sandbox_id, const char *suffix);

/* Returns once `docker exec` can enter it. If it later ends by itself, the lifeline is cut. Stop it
 * after a failure too. */
bool container_start(struct container *container, const struct container_spec *spec,
                     struct error *err);

/* False if the engine has not confirmed that it is gone. It may then be called again. */
bool container_stop(struct container *container, struct error *err);
