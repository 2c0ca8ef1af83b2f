/* A way of making computers. A helper has at most one computer, so a provider keeps its state in
 * its own file. To add one, write its operations and name it in provider.c. */
#pragma once

#include "actors/helper/plan.h"
#include "actors/runtime/link/pump.h"

#define PROVIDER_RECORD "sandbox.json"

/* Keeping and restoring processes. A restored sandbox is first staged beside the one that runs, if
 * any, which goes on until the new one serves. */
struct provider_forks {
    /* As `up`, but with no sandbox. One comes by `renew`, or by `promote`. */
    bool (*open)(const struct plan *plan, json_t *answer, struct error *err);

    /* Appends all that an image depends on, beside its plan. It must come before the others, and
     * may fetch what they need. */
    bool (*describe_fit)(struct buf *facts, struct error *err);

    /* Adds an image to a kept folder. The computer goes on. */
    bool (*dump)(const char *folder, struct error *err);

    /* Keeps what the computer's images rest on, for as long as that path exists. */
    void (*pin)(const char *path);

    /* The first only begins. After a failure of either, call `unstage`. */
    bool (*stage)(const struct plan *plan, const char *folder, struct error *err);
    bool (*promote)(const struct plan *plan, int64_t image_bytes, struct error *err);
    void (*unstage)(void);
};

struct provider {
    const char *name;

    /* Whether it starts agentenv's own bundles, which have `foreign_path` set. */
    bool takes_foreign;

    /* Builds the image that the plan needs, unless it is cached. */
    bool (*prepare)(const struct plan *plan, struct error *err);

    /* Prepares, then brings the computer up and adds its address to `answer`, where it may also
     * replace the usual members. If the computer later dies, it calls lifeline_cut().
     * ERROR_UNAVAILABLE, here and from prepare, says that this host cannot run the provider. */
    bool (*up)(const struct plan *plan, json_t *answer, struct error *err);

    /* Undoes whatever prepare or up did, even in part. False if something may be left. */
    bool (*down)(struct error *err);

    /* Removes by force the sandbox of another helper's record, and looks again. What is left is
     * added to `resources`. */
    bool (*remove)(const json_t *record, struct words *resources, struct error *err);
    const char *removal; /* what a close reports as its teardown after that */

    /* The rest may be NULL. */

    /* Replaces the sandbox of a computer that is up by a new one, from the very same image. It
     * takes `listen_fd`, which provider_listen() gave. After a failure only `down` is left. */
    bool (*renew)(const struct plan *plan, int listen_fd, struct error *err);

    const struct provider_forks *forks;

    /* Connects to a TCP port of the computer's loopback, without waiting. Gives the pid of a child
     * that carries the stream, 0 if it needs none, or -1. One that lacks this refuses `ports`. */
    pid_t (*dial)(int port, struct pump_end *end);

    /* Whether `auto` takes this provider for the plan, and no other. One that has this operation
     * is never a fallback. */
    bool (*claims)(const struct plan *plan);

    /* Clears what killed builds left. */
    void (*sweep)(void);

    /* Adds its findings with provider_finding(). */
    void (*doctor)(json_t *findings);

    /* Add one object per cached image: {id, parent?, base, content, bytes, used, in_use}. prune
     * lists those that it has removed. */
    bool (*images)(json_t *rows, struct error *err);
    bool (*prune)(json_t *rows, struct error *err);
};

/* All of them, in the order that `auto` tries. The list ends with NULL. */
extern const struct provider *const providers[];

const struct provider *provider_named(const char *name);

/* Calls `attempt` with each provider that the plan allows, until one is not ERROR_UNAVAILABLE. */
typedef bool provider_attempt_fn(const struct provider *provider, const struct plan *plan,
                                 void *arg, struct error *err);
bool provider_choose(const struct plan *plan, provider_attempt_fn *attempt, void *arg,
                     struct error *err);

/* A check that is too slow to come before a start runs while the computer boots: `up` leaves it
 * here, and `down` withdraws it with NULL. If it finds that the image is damaged, it takes that out
 * of the cache and gives false, and the start begins again. */
typedef bool provider_check_fn(void *arg);
void provider_leave_check(provider_check_fn *check, void *arg);
bool provider_run_check(void);

/* Writes the record from which `remove` works. It takes `own`, an object of further members. */
bool provider_record(const struct provider *provider, const struct plan *plan, json_t *own,
                     struct error *err);

/* Makes the socket at which the actor reaches the driver, and names it in `answer`; or gives -1. */
int provider_listen(const struct plan *plan, json_t *answer, struct error *err);
char *provider_socket(const struct plan *plan);

/* Adds a sentence to the `warnings` of an answer. */
void provider_warn(json_t *answer, const char *format, ...) PRINTF(2, 3);

enum finding {
    FINDING_OK,
    FINDING_LIMITED, /* computers start, but lack something */
    FINDING_BROKEN,
};

/* `detail` says what was found and, unless all is well, how to mend it. */
void provider_finding(json_t *findings, const char *check, enum finding finding,
                      const char *detail);
