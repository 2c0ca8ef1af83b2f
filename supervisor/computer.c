#include "supervisor/computer.h"

#include <sys/wait.h>
#include <unistd.h>

#include <bsd/stdlib.h>

#include "proto/text.h"
#include "supervisor/control.h"
#include "supervisor/lifecycle.h"
#include "supervisor/pending.h"
#include "supervisor/reports.h"

static const char *state_name(const struct computer *computer)
{
    static const char *const names[COMPUTER_STATE_COUNT] = {
        [COMPUTER_STARTING] = "starting",       [COMPUTER_READY] = "ready",
        [COMPUTER_CLOSING] = "closing",         [COMPUTER_ENDING] = "closing",
        [COMPUTER_UNCONFIRMED] = "unconfirmed", [COMPUTER_ENDED] = "closed",
    };
    return computer->cause && computer->state != COMPUTER_UNCONFIRMED ? "lost"
                                                                      : names[computer->state];
}

json_t *computer_describe(const struct computer *computer)
{
    const json_t *facts = computer->facts;
    return json_pack("{sssssO?sO?sIsIso*}", "computer_id", computer->id, "state",
                     state_name(computer), "environment", json_object_get(facts, "environment"),
                     "provider", json_object_get(facts, "provider"), "age_s",
                     (json_int_t)(loop_now_ms() - computer->started_ms) / 1000, "action_count",
                     (json_int_t)json_get_int(facts, "action_count", 0), "cause",
                     computer->cause ? json_text(computer->cause) : NULL);
}

static json_t *describe_for_operator(const struct computer *computer)
{
    json_t *row = computer_describe(computer);
    json_object_update_new(row,
                           json_pack("{sisisisisb}", "server_pid", getpid(), "actor_pid",
                                     computer->actor.pid, "restarts", computer->restarts, "queue",
                                     (int)computer->call_count, "held", computer->held));
    json_object_update_missing(row, computer->facts);
    json_object_update_missing_new(row, json_pack("{si}", "helper_pid", 0));
    return row;
}

void computer_hold(struct computer *computer, bool held)
{
    bool changed = held != computer->held;
    computer->held = held;
    if (changed)
        lifecycle_tell_notice(computer);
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
        .state = COMPUTER_STARTING,
        .started_ms = loop_now_ms(),
        .facts = json_object(),
        .actor = {.name = computer->id, .fn = reports_receive, .arg = computer},
        .helper_status = -1,
        .calls = TAILQ_HEAD_INITIALIZER(computer->calls),
        .waiters = TAILQ_HEAD_INITIALIZER(computer->waiters),
        .on_rest = on_rest,
    };
    make_id(computer->id);
    struct error err;
    if (folder_make(&computer->folder, computer->id, &err)) {
        computer->control =
            control_open(computer->folder.path, computer->id, computer_submit, computer, &err);
        if (computer->control && actor_spawn(&computer->actor, &computer->folder, &err)) {
            pending_add(computer, start);
            return computer;
        }
        control_close(computer->control);
        folder_remove(&computer->folder);
    }
    call_fail(start, NULL, err.code, "The computer could not be started: %s", err.text);
    computer_free(computer);
    return NULL;
}

void computer_refuse_unknown(struct call *call)
{
    call_fail(call, NULL, ERROR_INVALID_REQUEST,
              "No build computer has this id, or it has been closed. start_build_computer starts "
              "one, and list_build_computers lists those that are open.");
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

void computer_submit(struct computer *computer, struct call *call)
{
    bool open = computer->state == COMPUTER_READY || computer->state == COMPUTER_STARTING;
    if (text_is(call->tool, "status")) {
        call_succeed(call, describe_for_operator(computer));
    } else if (text_is(call->tool, CALL_CLOSE) &&
               (computer->state != COMPUTER_ENDED || computer->cause)) {
        await_close(computer, call);
    } else if (computer->cause) {
        call_answer_with(call, pending_describe_loss(computer, "no"));
    } else if (!open) {
        computer_refuse_unknown(call);
    } else if (text_is(call->tool, "restart")) {
        computer->restart_asked = true;
        actor_kill(&computer->actor, "an operator asked for a new one");
        call_succeed(call, describe_for_operator(computer));
    } else if (computer->call_count > LIMIT_QUEUED_CALLS) {
        call_fail(call, NULL, ERROR_RESOURCE,
                  "%d calls wait on this computer, which is the limit. Wait for their replies.",
                  LIMIT_QUEUED_CALLS);
    } else {
        pending_add(computer, call);
    }
}

void computer_cancel(struct call *call)
{
    call_abandon(call);
    if (call->id == 0) /* a waiter */
        return;
    if (text_is(call->tool, CALL_START))
        lifecycle_advance(call->computer, EVENT_CLOSE);
    else
        actor_tell(&call->computer->actor, MSG_CANCEL, call->id, NULL);
}

void computer_close(struct computer *computer)
{
    lifecycle_advance(computer, EVENT_CLOSE);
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
    json_decref(computer->facts);
    json_decref(computer->end);
    free(computer->cause);
    free(computer);
}
