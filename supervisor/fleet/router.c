#include "supervisor/fleet/router.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/process/child.h"
#include "proto/settings.h"
#include "supervisor/fleet/lifecycle.h"
#include "supervisor/fleet/proofs.h"
#include "supervisor/fleet/snapshots.h"
#include "supervisor/fleet/spares.h"
#include "supervisor/fleet/tally.h"

#define LIMIT_KEPT_REQUEST_BYTES (64 * MIB)

/* A lost computer is torn down at once, but its id goes on giving the cause until it is closed. */
#define LIMIT_REMEMBERED_LOSSES 256

#define DESCRIPTORS_PER_COMPUTER 32

static struct {
    TAILQ_HEAD(, computer) computers; /* oldest first */
    int64_t max_computers;
    bool prepared, draining;
    loop_fn *on_closed;
} fleet = {TAILQ_HEAD_INITIALIZER(fleet.computers)};

static int64_t count_in_state(enum computer_state first, enum computer_state last)
{
    int64_t count = 0;
    const struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        count += computer->state >= first && computer->state <= last;
    return count;
}

/* Spares do not count, so that asking for one never costs a start. */
static int64_t count_open(const struct owner *only)
{
    int64_t count = 0;
    const struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        count += !computer->spare_for && computer->state != COMPUTER_ENDED &&
                 (!only || computer->owner == only);
    return count;
}

int64_t router_count_open(void)
{
    return count_open(NULL);
}

int64_t router_limit(void)
{
    return fleet.max_computers;
}

static void forget(struct computer *computer)
{
    TAILQ_REMOVE(&fleet.computers, computer, link);
    computer_free(computer);
}

static void check_closed(void)
{
    if (fleet.on_closed && proofs_end(check_closed) &&
        count_in_state(COMPUTER_STARTING, COMPUTER_CLOSING) == 0 &&
        count_in_state(COMPUTER_ENDING, COMPUTER_CLEARING) == 0)
        snapshots_end(fleet.on_closed);
}

static void forget_oldest_loss(const struct owner *owner)
{
    struct computer *oldest = NULL, *computer;
    int count = 0;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        if (computer->owner == owner && computer->state == COMPUTER_ENDED && count++ == 0)
            oldest = computer;
    if (count > LIMIT_REMEMBERED_LOSSES)
        forget(oldest);
}

static void on_rest(void *arg)
{
    struct computer *computer = arg;
    const struct owner *owner = computer->owner;
    if (computer->state == COMPUTER_UNCONFIRMED)
        log_line("%s: %s", computer->id,
                 json_get_text(json_object_get(computer->end, "error"), "message", ""));
    else if (!computer->cause || computer->spare_for)
        forget(computer);
    forget_oldest_loss(owner);
    check_closed();
}

static void on_child_signal(UNUSED void *arg)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        struct computer *computer;
        TAILQ_FOREACH (computer, &fleet.computers, link)
            if (computer_take_child(computer, pid, status))
                break;
    }
}

bool router_open(struct error *err)
{
    loop_on_signal(SIGCHLD, on_child_signal, NULL);
    return setting_number(CARREL_MAX_COMPUTERS, &fleet.max_computers, err);
}

size_t router_descriptors(void)
{
    return (size_t)(fleet.max_computers + 8) * DESCRIPTORS_PER_COMPUTER;
}

/* Put off until the first start, since clients also run a server only to list its tools. */
static void prepare(void)
{
    fleet.prepared = true;
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* a dead actor's helper becomes our child */

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(router_descriptors(), files.rlim_max));
        setrlimit(RLIMIT_NOFILE, &files);
    }

    AUTO_FREE char *helper = places_program("carrel-helper");
    child_spawn(
        &(struct child_spec){.argv = (const char *[]){helper, "sweep", NULL}, .new_session = true},
        NULL);
}

struct computer *router_start(struct call *call)
{
    if (fleet.on_closed) {
        call_fail(call, NULL, ERROR_CANCELLED, "The server is shutting down.");
        return NULL;
    }
    if (!fleet.prepared)
        prepare();
    struct computer *computer = computer_start(call, on_rest);
    if (computer)
        TAILQ_INSERT_TAIL(&fleet.computers, computer, link);
    return computer;
}

static bool has_room(const struct owner *owner, struct error *err)
{
    if (fleet.draining)
        return error_set(err, ERROR_RESOURCE,
                         "This server is shutting down, and starts no more computers. Use another, "
                         "or try again later.");
    if (count_open(NULL) >= fleet.max_computers)
        return error_set(err, ERROR_RESOURCE,
                         "This server has %lld computers, which is its limit. Close one, or raise "
                         "CARREL_MAX_COMPUTERS.",
                         (long long)fleet.max_computers);
    return !owner_is_remote(owner) || count_open(owner) < owner->max_computers ||
           error_set(err, ERROR_RESOURCE,
                     "This token has %lld computers, which is its limit. Close one, or raise "
                     "CARREL_OWNER_COMPUTERS.",
                     (long long)owner->max_computers);
}

/* Where clients share a server, another may make room at any moment. */
static void start(struct call *call)
{
    struct error err;
    if (fleet.on_closed || has_room(call->owner, &err)) {
        if (!spares_claim(call))
            router_start(call);
        return;
    }
    json_t *refusal = outcome_of_error(&err, NULL);
    JSON_PUT(json_object_get(refusal, "error"),
             {"retryable", json_boolean(owner_is_remote(call->owner))});
    tally.starts_refused++;
    call_conclude(call, refusal);
}

void router_drain(void)
{
    fleet.draining = true;
}

struct computer *router_first(void)
{
    return TAILQ_FIRST(&fleet.computers);
}

/* A call that would end something, and names no computer, may name a snapshot. */
static void close_snapshot(struct call *call)
{
    json_auto_t *arguments = json_parse(call->arguments.data, call->arguments.size);
    const char *id = json_get_text(arguments, "snapshot_id", NULL);
    if (id) {
        spares_drop(call->owner, id);
        snapshots_close(call, id);
    } else {
        computer_refuse_unknown(call);
    }
}

void supervise_list(UNUSED struct computer *none, struct call *call)
{
    json_t *rows = json_array();
    const struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        if (computer->owner == call->owner && !computer->spare_for &&
            (computer->state != COMPUTER_ENDED || computer->cause))
            json_array_append_new(rows, computer_describe(computer));
    snapshots_list(call, JSON_OBJECT({"computers", rows}));
}

static supervise_fn *find_handler(const struct op *op)
{
// NOLINTNEXTLINE(bugprone-macro-parentheses): one link of a chain of conditions
#define OP_MATCH(name) op == &op_##name ? supervise_##name:
    return EACH_OP(OP_SKIP, OP_MATCH) computer_submit;
}

struct computer *router_find(const struct owner *owner, const char *computer_id)
{
    struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        if (computer->owner == owner && strcmp(computer->id, computer_id) == 0)
            break;
    return computer;
}

void router_route(struct call *call, struct computer *computer)
{
    enum scope scope = call->op->scope;
    bool takes_room = scope == SCOPE_NEW_COMPUTER || scope == SCOPE_QUEUED;
    if (takes_room && call->owner->kept_bytes > LIMIT_KEPT_REQUEST_BYTES)
        call_fail(call, NULL, ERROR_RESOURCE,
                  "The unanswered requests are over the limit of %zu MiB. Wait for their replies.",
                  LIMIT_KEPT_REQUEST_BYTES / MIB);
    else if (scope == SCOPE_NEW_COMPUTER)
        start(call);
    else if (computer || scope == SCOPE_FLEET)
        find_handler(call->op)(computer, call);
    else if (scope == SCOPE_ENDING)
        close_snapshot(call);
    else
        computer_refuse_unknown(call);
}

void router_cancel(struct call *call)
{
    (call->op == &op_prove ? proofs_cancel : computer_cancel)(call);
}

void router_hold(struct owner *owner, bool behind)
{
    owner->behind = behind;
    struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        if (computer->owner == owner)
            lifecycle_tell_notice(computer);
}

void router_close(loop_fn *fn)
{
    if (fleet.on_closed)
        return;
    fleet.on_closed = fn;
    struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        lifecycle_advance(computer, EVENT_CLOSE);
    check_closed();
}

bool router_left_nothing(void)
{
    return count_in_state(COMPUTER_STARTING, COMPUTER_CLEARING) == 0;
}
