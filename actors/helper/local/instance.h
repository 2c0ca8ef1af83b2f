/* One sandbox of a computer, booted or restored, with its own cgroups and network. A computer has
 * room for two, so that the next can be restored while the first still runs. */
#pragma once

#include "actors/helper/local/builder.h"
#include "actors/helper/local/caps.h"
#include "actors/helper/local/network.h"

/* A zeroed one has no sandbox. Its owner sets `caps` and `on_end`. */
struct instance {
    struct caps caps;
    void (*on_end)(struct instance *instance, const char *cause); /* unless it was killed */

    bool used, restored, killed;
    struct child_watch process; /* process 1 of its outermost namespace */
    int status;
    struct output complaints;
    struct network network;
    int stdin_fd, stdout_fd, its_stdout_fd;
};

/* Starts its first process, which waits to be greeted. `image` is a kept folder, or NULL for a
 * boot. Call instance_halt() after a failure too. */
bool instance_spawn(struct instance *instance, const struct stack *stack, const char *image,
                    int listen_fd, struct error *err);

/* Gives it its network, and then its settings. */
bool instance_greet(struct instance *instance, const struct plan *plan, struct error *err);

/* Waits until it serves, once it has had greeting_send_to_copy(). */
bool instance_await(struct instance *instance, int64_t limit_ms, struct error *err);

pid_t instance_init(const struct instance *instance);

/* The first does not wait. */
void instance_kill(struct instance *instance);
bool instance_halt(struct instance *instance, struct error *err);

/* Kills any sandbox's first process, and waits for its end, which is that of all the others. */
bool instance_kill_process(pid_t pid, int pidfd, struct error *err);
