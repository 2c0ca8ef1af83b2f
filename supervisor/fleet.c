#include "supervisor/fleet.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "actors/runtime/child.h"
#include "actors/runtime/log.h"
#include "actors/runtime/places.h"
#include "mcp/tool.h"
#include "proto/text.h"

#define DEFAULT_MAX_COMPUTERS 64
#define LIMIT_MAX_COMPUTERS 4096
#define LIMIT_KEPT_REQUEST_BYTES (64 * MIB)

/* A lost computer is torn down at once, but its id goes on giving the cause until it is closed. */
#define LIMIT_REMEMBERED_LOSSES 256

#define DESCRIPTORS_PER_COMPUTER 32

static struct {
    TAILQ_HEAD(, computer) computers; /* oldest first */
    int64_t max_computers;
    bool prepared, held;
    loop_fn *on_closed;
} fleet = {TAILQ_HEAD_INITIALIZER(fleet.computers), DEFAULT_MAX_COMPUTERS};

static int64_t count_in_state(enum computer_state first, enum computer_state last)
{
    int64_t count = 0;
    const struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        count += computer->state >= first && computer->state <= last;
    return count;
}

static void forget(struct computer *computer)
{
    TAILQ_REMOVE(&fleet.computers, computer, link);
    computer_free(computer);
}

static void check_closed(void)
{
    if (fleet.on_closed && count_in_state(COMPUTER_STARTING, COMPUTER_CLOSING) == 0 &&
        count_in_state(COMPUTER_ENDING, COMPUTER_ENDING) == 0)
        fleet.on_closed(NULL);
}

static void on_rest(void *arg)
{
    struct computer *computer = arg;
    if (computer->state == COMPUTER_UNCONFIRMED)
        log_line("%s: %s", computer->id,
                 json_get_text(json_object_get(computer->end, "error"), "message", ""));
    else if (!computer->cause)
        forget(computer);
    if (count_in_state(COMPUTER_ENDED, COMPUTER_ENDED) > LIMIT_REMEMBERED_LOSSES) {
        computer = TAILQ_FIRST(&fleet.computers);
        while (computer->state != COMPUTER_ENDED)
            computer = TAILQ_NEXT(computer, link);
        forget(computer);
    }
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

bool fleet_open(struct error *err)
{
    loop_on_signal(SIGCHLD, on_child_signal, NULL);
    return setting_number("CARREL_MAX_COMPUTERS", 1, LIMIT_MAX_COMPUTERS, &fleet.max_computers,
                          err);
}

/* Put off until the first start, since clients also run a server only to list its tools. */
static void prepare(void)
{
    fleet.prepared = true;
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* a dead actor's helper becomes our child */

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        rlim_t wanted = (rlim_t)(fleet.max_computers + 8) * DESCRIPTORS_PER_COMPUTER;
        files.rlim_cur = MAX(files.rlim_cur, MIN(wanted, files.rlim_max));
        setrlimit(RLIMIT_NOFILE, &files);
    }

    AUTO_FREE char *helper = places_program("carrel-helper");
    child_spawn(
        &(struct child_spec){.argv = (const char *[]){helper, "sweep", NULL}, .new_session = true},
        NULL);
}

static void start(struct call *call)
{
    if (count_in_state(COMPUTER_STARTING, COMPUTER_ENDING) >= fleet.max_computers) {
        call_fail(call, NULL, ERROR_RESOURCE,
                  "This server has %lld computers, which is its limit. Close one, or raise "
                  "CARREL_MAX_COMPUTERS.",
                  (long long)fleet.max_computers);
        return;
    }
    if (!fleet.prepared)
        prepare();
    struct computer *computer = computer_start(call, on_rest);
    if (computer) {
        TAILQ_INSERT_TAIL(&fleet.computers, computer, link);
        computer_hold(computer, fleet.held);
    }
}

static void list(struct call *call)
{
    json_t *rows = json_array();
    const struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        if (computer->state != COMPUTER_ENDED || computer->cause)
            json_array_append_new(rows, computer_describe(computer));
    call_succeed(call, json_pack("{so}", "computers", rows));
}

static void pass_on(struct call *call)
{
    const char *id = json_get_text(call->arguments, "computer_id", "");
    struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        if (strcmp(computer->id, id) == 0)
            break;
    if (computer)
        computer_submit(computer, call);
    else
        computer_refuse_unknown(call);
}

void fleet_route(struct call *call)
{
    if (text_is(call->tool, tool_list.name))
        list(call);
    else if (call_kept_bytes() > LIMIT_KEPT_REQUEST_BYTES && !text_is(call->tool, CALL_CLOSE))
        call_fail(call, NULL, ERROR_RESOURCE,
                  "The unanswered requests are over the limit of %zu MiB. Wait for their replies.",
                  LIMIT_KEPT_REQUEST_BYTES / MIB);
    else if (!text_is(call->tool, CALL_START))
        pass_on(call);
    else if (fleet.on_closed)
        call_fail(call, NULL, ERROR_CANCELLED, "The server is shutting down.");
    else
        start(call);
}

void fleet_hold(bool held)
{
    fleet.held = held;
    struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        computer_hold(computer, held);
}

void fleet_close(loop_fn *fn)
{
    if (fleet.on_closed)
        return;
    fleet.on_closed = fn;
    struct computer *computer;
    TAILQ_FOREACH (computer, &fleet.computers, link)
        computer_close(computer);
    check_closed();
}

bool fleet_left_nothing(void)
{
    return count_in_state(COMPUTER_STARTING, COMPUTER_ENDING) == 0;
}
