#include "supervisor/fleet/computer.h"

#include <sys/wait.h>
#include <unistd.h>

#include <bsd/stdlib.h>

#include "proto/text.h"
#include "supervisor/fleet/lease.h"
#include "supervisor/fleet/lifecycle.h"
#include "supervisor/fleet/pending.h"
#include "supervisor/fleet/snapshots.h"
#include "supervisor/front/operator.h"

#define LIMIT_OPERATOR_CALLS 64

const char *computer_state_name(const struct computer *computer)
{
    static const char *const names[COMPUTER_STATE_COUNT] = {
        [COMPUTER_STARTING] = "starting", [COMPUTER_READY] = "ready",
        [COMPUTER_CLOSING] = "closing",   [COMPUTER_ENDING] = "closing",
        [COMPUTER_CLEARING] = "closing",  [COMPUTER_UNCONFIRMED] = "unconfirmed",
        [COMPUTER_ENDED] = "closed",
    };
    if (computer->spare_for && computer->state == COMPUTER_STARTING)
        return "spare";
    return computer->cause && computer->state != COMPUTER_UNCONFIRMED ? "lost"
                                                                      : names[computer->state];
}

json_t *computer_describe(const struct computer *computer)
{
    const json_t *facts = computer->facts;
    return JSON_OBJECT({"computer_id", json_string(computer->id)},
                       {"state", json_string(computer_state_name(computer))},
                       {"environment", json_text(json_get_text(facts, "environment", NULL))},
                       {"provider", json_text(json_get_text(facts, "provider", NULL))},
                       {"age_s", json_integer((loop_now_ms() - computer->started_ms) / 1000)},
                       {"action_count", json_integer(json_get_int(facts, "action_count", 0))},
                       {"cause", computer->cause ? json_text(computer->cause) : NULL});
}

int computer_forwarded_port(const struct computer *computer, const char *port)
{
    const char *address = json_get_text(json_object_get(computer->facts, "ports"), port, "");
    return computer->state == COMPUTER_READY && strchr(address, ':')
               ? (int)strtonum(strchr(address, ':') + 1, 1, UINT16_MAX, NULL)
               : 0;
}

void supervise_status(struct computer *computer, struct call *call)
{
    json_t *row =
        JSON_PUT(computer_describe(computer), {"server_pid", json_integer(getpid())},
                 {"actor_pid", json_integer(computer->actor.pid)},
                 {"restarts", json_integer(computer->restarts)},
                 {"queue", json_integer((json_int_t)computer->call_count)},
                 {"held", json_boolean(computer->owner->behind)},
                 {"helper_pid", json_integer(json_get_int(computer->facts, "helper_pid", 0))});
    json_object_update_missing(row, computer->facts);
    call_succeed(call, row);
}

/* A random UUID, of version 4. */
static void make_id(char id[37])
{
    text_random_hex(id, 36);
    id[8] = id[13] = id[18] = id[23] = '-';
    id[14] = '4';
    id[19] = "89ab"[arc4random_uniform(4)];
}

struct computer *computer_start(struct call *start, loop_fn *on_rest)
{
    struct computer *computer = xalloc(sizeof(*computer));
    *computer = (struct computer){
        .owner = start->owner,
        .state = COMPUTER_STARTING,
        .started_ms = loop_now_ms(),
        .facts = json_object(),
        .actor = {.name = computer->id,
                  .fn = reports_receive,
                  .arg = computer,
                  .env = words_list(&start->owner->env)},
        .helper_status = -1,
        .calls = TAILQ_HEAD_INITIALIZER(computer->calls),
        .waiters = TAILQ_HEAD_INITIALIZER(computer->waiters),
        .on_rest = on_rest,
    };
    make_id(computer->id);
    text_random_hex(computer->policy_token, POLICY_TOKEN_DIGITS);
    struct error err;
    if (folder_make(&computer->folder, computer->id, &err)) {
        computer->operators =
            operator_listen(computer->folder.path, computer->id, computer->owner, &err);
        if (computer->operators && actor_spawn(&computer->actor, &computer->folder, &err)) {
            lease_grant(computer, start);
            pending_add(computer, start);
            lifecycle_tell_notice(computer);
            return computer;
        }
        operator_close(computer->operators);
        folder_remove(&computer->folder);
    }
    call_fail(start, NULL, err.code, "The computer could not be started: %s", err.text);
    computer_free(computer);
    return NULL;
}

void computer_refuse_unknown(struct call *call)
{
    call_fail(call, NULL, ERROR_INVALID_REQUEST,
              "No build computer has this id, or it has been closed%s. start_build_computer starts "
              "one, and list_build_computers lists those that are open.",
              owner_is_remote(call->owner) ? ", or its lease ran out" : "");
}

static void await_close(struct computer *computer, struct call *call)
{
    call->computer = computer;
    TAILQ_INSERT_TAIL(&computer->waiters, call, link);
    call_report_progress(call, computer->facts);
    if (computer->state == COMPUTER_ENDED)
        pending_answer_waiters(computer);
    else
        lifecycle_advance(computer, EVENT_CLOSE);
}

/* False, having answered the call, if the computer takes no more. */
static bool admits(struct computer *computer, struct call *call)
{
    if (computer->cause)
        call_conclude(call, pending_describe_loss(computer, "no"));
    else if ((computer->state != COMPUTER_READY && computer->state != COMPUTER_STARTING) ||
             (computer->spare_for && call->op->scope == SCOPE_QUEUED))
        computer_refuse_unknown(call);
    else
        return true;
    return false;
}

void supervise_restart(struct computer *computer, struct call *call)
{
    if (!admits(computer, call))
        return;
    computer->restart_asked = true;
    actor_kill(&computer->actor, "an operator asked for a new one");
    supervise_status(computer, call);
}

void computer_submit(struct computer *computer, struct call *call)
{
    struct error err;
    bool crowded = call->from_operator && computer->operator_call_count >= LIMIT_OPERATOR_CALLS;
    if (call->op->scope == SCOPE_ENDING && (computer->state != COMPUTER_ENDED || computer->cause))
        await_close(computer, call);
    else if (!admits(computer, call))
        return;
    else if (call->op->fills_shelf && !snapshots_make_shelf(call->owner, &err))
        call_fail(call, NULL, err.code, "No snapshot was made: %s.", err.text);
    else if (crowded || computer->call_count > LIMIT_QUEUED_CALLS)
        call_fail(call, NULL, ERROR_RESOURCE,
                  "%d calls%s wait on this computer, which is the limit. Wait for their replies.",
                  crowded ? LIMIT_OPERATOR_CALLS : LIMIT_QUEUED_CALLS,
                  crowded ? " of operators" : "");
    else
        pending_add(computer, call);
}

void computer_cancel(struct call *call)
{
    call_abandon(call);
    if (call->id == 0) /* a waiter */
        return;
    if (call->op->scope == SCOPE_NEW_COMPUTER)
        lifecycle_advance(call->computer, EVENT_CLOSE);
    else
        mailbox_tell(&call->computer->actor.box, MSG_CANCEL, call->id, NULL);
}

bool computer_take_child(struct computer *computer, pid_t pid, int status)
{
    if (pid == computer->actor.pid && WIFSTOPPED(status)) {
        actor_kill(&computer->actor, "it was stopped");
    } else if (pid == computer->actor.pid) {
        actor_reaped(&computer->actor, status);
        lifecycle_advance(computer, EVENT_ACTOR_ENDED);
    } else if (pid == json_get_int(computer->facts, "helper_pid", 0) && !WIFSTOPPED(status) &&
               computer->helper_status < 0) {
        computer->helper_status = status;
        lifecycle_tell_notice(computer);
    } else {
        return false;
    }
    return true;
}

void computer_free(struct computer *computer)
{
    timer_stop(&computer->pause);
    timer_stop(&computer->wait);
    timer_stop(&computer->lease);
    json_decref(computer->spare_for);
    json_decref(computer->facts);
    json_decref(computer->end);
    free(computer->cause);
    free(computer);
}
