#include "supervisor/computer.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/log.h"
#include "proto/text.h"
#include "supervisor/control.h"

#define LIMIT_CLOSING_RESTARTS 5
#define RESTART_PAUSE_MS 200
#define LIMIT_FACT_BYTES (8 * KIB)

enum life_event {
    EVENT_STARTED,
    EVENT_CLOSE,
    EVENT_CONFIRMED,
    EVENT_UNCONFIRMED,
    EVENT_ACTOR_ENDED,
    EVENT_COUNT
};

static void advance(struct computer *computer, enum life_event event);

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
    json_object_update_new(row, json_pack("{sisisisi}", "server_pid", getpid(), "actor_pid",
                                          computer->actor.pid, "restarts", computer->restarts,
                                          "queue", (int)computer->call_count));
    json_object_update_missing(row, computer->facts);
    json_object_update_missing_new(row, json_pack("{si}", "helper_pid", 0));
    return row;
}

/* Calls */

static void take_out(struct computer *computer, struct call *call)
{
    TAILQ_REMOVE(&computer->calls, call, link);
    actor_set_busy(&computer->actor, --computer->call_count > 0);
}

static void post(struct computer *computer, struct call *call)
{
    struct error err;
    AUTO_MSG struct msg msg = {.type = MSG_CALL, .id = call->id};
    msg.body = json_pack("{sssO?sb}", "tool", call->tool, "arguments", call->arguments, "operator",
                         call->asker.is_operator);
    if (actor_post(&computer->actor, &msg, &err))
        return;
    take_out(computer, call);
    bool was_start = text_is(call->tool, CALL_START);
    call_fail(call, NULL, ERROR_RESOURCE, "The call did not reach the computer: %s.", err.text);
    if (was_start)
        advance(computer, EVENT_CLOSE);
}

static void enqueue(struct computer *computer, struct call *call)
{
    call->computer = computer;
    call->id = ++computer->last_call_id;
    TAILQ_INSERT_TAIL(&computer->calls, call, link);
    actor_set_busy(&computer->actor, ++computer->call_count > 0);
    call_report_progress(call, computer->facts);
    post(computer, call);
}

/* A start keeps its failure until the teardown has said what is left. */
static void fail(struct computer *computer, struct call *call, json_t *failure)
{
    if (text_is(call->tool, CALL_START)) {
        call->id = 0;
        call->failure = failure;
        TAILQ_INSERT_TAIL(&computer->waiters, call, link);
    } else {
        call_answer_with(call, failure);
    }
}

static json_t *describe_loss(const struct computer *computer, const char *applied)
{
    struct error err;
    error_fill(&err, ERROR_FAILED, LOSS_FORMAT, computer->cause);
    return answer_failure(&err, json_pack("{ss}", "applied", applied));
}

/* For calls whose actor has gone while the computer closes. */
static void fail_all_calls(struct computer *computer)
{
    struct error cut;
    error_fill(&cut, ERROR_CANCELLED, CUT_OFF_TEXT);
    for (struct call *call; (call = TAILQ_FIRST(&computer->calls));) {
        take_out(computer, call);
        fail(computer, call,
             computer->cause ? describe_loss(computer, "unknown")
                             : answer_failure(&cut, json_pack("{ss}", "applied", "unknown")));
    }
}

static void tell_notice(struct computer *computer)
{
    actor_tell(
        &computer->actor, MSG_NOTICE, 0,
        json_pack("{sbsi}", "held", computer->held, "helper_status", computer->helper_status));
}

void computer_hold(struct computer *computer, bool held)
{
    bool changed = held != computer->held;
    computer->held = held;
    if (changed)
        tell_notice(computer);
}

/* Closing */

static void add_cleanup_failure(json_t *failure, const json_t *cleanup, const char *id)
{
    json_t *error = json_object_get(failure, "error");
    json_t *details = json_object_get(error, "details");
    const char *code = json_get_text(error, "code", "");
    const char *reason = json_get_text(cleanup, "message", "");
    json_object_update_missing(details, json_object_get(cleanup, "details"));
    json_object_update_new(details,
                           json_pack("{sssssss{ss}}", "execution_failure", code, "cleanup_reason",
                                     reason, "computer_id", id, "diagnostics", "computer_id", id));
    json_object_update_new(
        error, json_pack("{ss*ssso}", "category", error_kind(error_code_named(code))->category,
                         "code", error_kind(ERROR_CLEANUP_INCOMPLETE)->name, "message",
                         json_format("%s %s Its computer_id is %s.",
                                     json_get_text(error, "message", ""), reason, id)));
}

static void answer_waiter(struct computer *computer, struct call *call, json_t *teardown)
{
    json_t *error = json_object_get(teardown, "error");
    if (call->failure) {
        json_t *details = json_object_get(json_object_get(call->failure, "error"), "details");
        json_copy_member(details, teardown, "captured_output");
        json_object_set_new(details, "cleanup", json_string(error ? "incomplete" : "complete"));
        if (error)
            add_cleanup_failure(call->failure, error, computer->id);
        call_answer_with(call, json_incref(call->failure));
    } else {
        call_answer_with(call,
                         error ? json_pack("{sO}", "error", error)
                               : json_pack("{sO}", "result", json_object_get(teardown, "result")));
    }
    if (!error)
        free(TAKE(computer->cause));
}

static void answer_waiters(struct computer *computer)
{
    for (struct call *call; (call = TAILQ_FIRST(&computer->waiters));) {
        TAILQ_REMOVE(&computer->waiters, call, link);
        answer_waiter(computer, call, computer->end);
    }
    timer_start(&computer->pause, 0, computer->on_rest, computer);
}

static void conclude_close(struct computer *computer, json_t *answer)
{
    json_decref(computer->end);
    computer->end = answer;
    advance(computer, json_object_get(answer, "error") ? EVENT_UNCONFIRMED : EVENT_CONFIRMED);
}

static void release_all(struct computer *computer)
{
    fail_all_calls(computer);
    folder_remove(&computer->folder);
    answer_waiters(computer);
    control_close(TAKE(computer->control));
}

static void end_actor(struct computer *computer)
{
    actor_kill(&computer->actor, NULL);
    if (computer->actor.pid == 0)
        advance(computer, EVENT_ACTOR_ENDED);
}

/* No actor lives long enough to close it, so the helper's own word is all that there is. */
static void close_without_actor(struct computer *computer)
{
    int status = computer->helper_status;
    bool confirmed = folder_is_unused(&computer->folder) ||
                     (status >= 0 && WIFEXITED(status) && WEXITSTATUS(status) != 1);
    struct error err;
    error_fill(&err, ERROR_CLEANUP_INCOMPLETE,
               "The computer was told to end, but no actor lived to confirm that. Close it again.");
    conclude_close(computer,
                   confirmed
                       ? json_pack("{s{ssss}}", "result", "computer_id", computer->id, "teardown",
                                   json_get_text(computer->facts, "provider", "kill"))
                       : answer_failure(&err, json_pack("{sss[s]}", "cleanup", "incomplete",
                                                        "resources", computer->folder.path)));
}

/* Actors */

static void on_spawn_failed(void *computer)
{
    advance(computer, EVENT_ACTOR_ENDED);
}

static void spawn_again(struct computer *computer)
{
    struct error err;
    computer->restarts++;
    if (!actor_spawn(&computer->actor, &computer->folder, &err)) {
        log_line("%s: %s", computer->id, err.text);
        timer_start(&computer->pause, RESTART_PAUSE_MS, on_spawn_failed, computer);
    }
    tell_notice(computer);
}

static void ask_to_close(struct computer *computer)
{
    if (!computer->actor.box)
        fail_all_calls(computer);
    if (computer->actor.pid == 0)
        spawn_again(computer);
    json_auto_t *arguments = json_pack("{ss}", "computer_id", computer->id);
    enqueue(computer, call_new(CALL_CLOSE, arguments, 0, NULL));
}

static void begin_closing(struct computer *computer)
{
    timer_stop(&computer->pause);
    computer->closing_restarts = 0;
    ask_to_close(computer);
}

static void resume_closing(void *arg)
{
    struct computer *computer = arg;
    if (computer->closing_restarts > LIMIT_CLOSING_RESTARTS)
        close_without_actor(computer);
    else
        ask_to_close(computer);
}

static void replace_closing_actor(struct computer *computer)
{
    fail_all_calls(computer);
    bool first = computer->closing_restarts++ == 0;
    if (!first)
        folder_cut_lifeline(&computer->folder);
    timer_start(&computer->pause, first ? 0 : RESTART_PAUSE_MS, resume_closing, computer);
}

static void lose(struct computer *computer, const char *cause)
{
    if (computer->state != COMPUTER_STARTING && computer->state != COMPUTER_READY)
        return;
    computer->cause = xstrndup(cause, utf8_prefix(cause, strlen(cause), KIB));
    log_line("%s is lost: %s", computer->id, computer->cause);
    advance(computer, EVENT_CLOSE);
}

static bool dies_too_often(struct computer *computer)
{
    int64_t *oldest_ms = &computer->deaths_ms[computer->death_count % LIMIT_RESTARTS];
    bool often =
        computer->death_count++ >= LIMIT_RESTARTS && loop_now_ms() - *oldest_ms < RESTART_WINDOW_MS;
    *oldest_ms = loop_now_ms();
    return often;
}

/* The new actor gets every unanswered call again, and its journal tells which had begun. */
static void replace_actor(struct computer *computer)
{
    if (!computer->restart_asked && dies_too_often(computer)) {
        AUTO_FREE char *cause = xformat("its actor was restarted over %d times in %d s",
                                        LIMIT_RESTARTS, RESTART_WINDOW_MS / 1000);
        folder_cut_lifeline(&computer->folder);
        lose(computer, cause);
        return;
    }
    computer->restart_asked = false;
    spawn_again(computer);
    struct call *call, *next;
    TAILQ_FOREACH_SAFE (call, &computer->calls, link, next) {
        if (call->asker.answer) {
            post(computer, call);
        } else {
            take_out(computer, call);
            call_answer(call, NULL);
        }
    }
}

/* An empty cell changes nothing. */
static const struct {
    enum computer_state next;
    void (*act)(struct computer *computer);
} steps[COMPUTER_STATE_COUNT][EVENT_COUNT] = {
    [COMPUTER_STARTING][EVENT_STARTED] = {COMPUTER_READY},
    [COMPUTER_STARTING][EVENT_CLOSE] = {COMPUTER_CLOSING, begin_closing},
    [COMPUTER_STARTING][EVENT_ACTOR_ENDED] = {COMPUTER_STARTING, replace_actor},
    [COMPUTER_READY][EVENT_CLOSE] = {COMPUTER_CLOSING, begin_closing},
    [COMPUTER_READY][EVENT_ACTOR_ENDED] = {COMPUTER_READY, replace_actor},
    [COMPUTER_CLOSING][EVENT_CONFIRMED] = {COMPUTER_ENDING, end_actor},
    [COMPUTER_CLOSING][EVENT_UNCONFIRMED] = {COMPUTER_UNCONFIRMED, answer_waiters},
    [COMPUTER_CLOSING][EVENT_ACTOR_ENDED] = {COMPUTER_CLOSING, replace_closing_actor},
    [COMPUTER_UNCONFIRMED][EVENT_CLOSE] = {COMPUTER_CLOSING, begin_closing},
    [COMPUTER_UNCONFIRMED][EVENT_ACTOR_ENDED] = {COMPUTER_UNCONFIRMED, fail_all_calls},
    [COMPUTER_ENDING][EVENT_ACTOR_ENDED] = {COMPUTER_ENDED, release_all},
};

static void advance(struct computer *computer, enum life_event event)
{
    const __auto_type step = &steps[computer->state][event];
    if (step->next)
        computer->state = step->next;
    if (step->act)
        step->act(computer);
}

/* Messages from the actor */

static bool on_status(struct computer *computer, struct msg *msg, struct error *err)
{
    static const char *const texts[] = {"phase", "line", "environment", "provider", "base"};
    static const char *const numbers[] = {"helper_pid", "action_count"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const json_t *value = json_object_get(msg->body, texts[i]);
        if (value && (!json_is_string(value) || json_string_length(value) > LIMIT_FACT_BYTES))
            return error_set(err, ERROR_FAILED, "its status has a bad %s", texts[i]);
        json_copy_member(computer->facts, msg->body, texts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (json_get_int(msg->body, numbers[i], -1) >= 0)
            json_copy_member(computer->facts, msg->body, numbers[i]);
    return true;
}

static void on_start_answered(struct computer *computer, struct call *call, struct msg *msg)
{
    struct error err;
    if (json_object_get(msg->body, "error")) {
        fail(computer, call, TAKE(msg->body));
        advance(computer, EVENT_CLOSE);
    } else if (computer->state != COMPUTER_STARTING) {
        error_fill(&err, ERROR_CANCELLED, "The computer was closed as it started.");
        fail(computer, call, answer_failure(&err, NULL));
    } else {
        advance(computer, EVENT_STARTED);
        call_answer(call, msg);
    }
}

static bool on_answer(struct computer *computer, struct msg *msg, struct error *err)
{
    struct call *call;
    TAILQ_FOREACH (call, &computer->calls, link)
        if (call->id == msg->id)
            break;
    if (!call)
        return error_set(err, ERROR_FAILED, "it answered a call that it does not have");
    if (!answer_check(msg, err) || !on_status(computer, msg, err))
        return false;
    take_out(computer, call);
    if (text_is(call->tool, CALL_START)) {
        on_start_answered(computer, call, msg);
    } else if (text_is(call->tool, CALL_CLOSE)) {
        call_answer(call, NULL);
        conclude_close(computer, TAKE(msg->body));
    } else {
        call_answer(call, msg);
    }
    return true;
}

static bool on_lost(struct computer *computer, struct msg *msg, UNUSED struct error *err)
{
    lose(computer, json_get_text(msg->body, "cause", "its actor gave no cause"));
    return true;
}

static bool on_release(struct computer *computer, UNUSED struct msg *msg, struct error *err)
{
    if (computer->state != COMPUTER_CLOSING)
        return error_set(err, ERROR_FAILED, "it would end a computer that is not being closed");
    folder_cut_lifeline(&computer->folder);
    return true;
}

static bool on_message(void *computer, struct msg *msg, struct error *err)
{
    static bool (*const routes[MSG_TYPE_COUNT])(struct computer *, struct msg *, struct error *) = {
        [MSG_ANSWER] = on_answer,
        [MSG_STATUS] = on_status,
        [MSG_LOST] = on_lost,
        [MSG_RELEASE] = on_release,
    };
    return routes[msg->type]
               ? routes[msg->type](computer, msg, err)
               : error_set(err, ERROR_FAILED, "it sent a %s, which is not its to send",
                           msg_type_name(msg->type));
}

/* What the fleet asks */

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
        .actor = {.name = computer->id, .fn = on_message, .arg = computer},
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
            enqueue(computer, start);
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
        answer_waiters(computer);
    else
        advance(computer, EVENT_CLOSE);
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
        call_answer_with(call, describe_loss(computer, "no"));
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
        enqueue(computer, call);
    }
}

void computer_cancel(struct call *call)
{
    call_abandon(call);
    if (call->id == 0) /* a waiter */
        return;
    if (text_is(call->tool, CALL_START))
        advance(call->computer, EVENT_CLOSE);
    else
        actor_tell(&call->computer->actor, MSG_CANCEL, call->id, NULL);
}

void computer_close(struct computer *computer)
{
    advance(computer, EVENT_CLOSE);
}

bool computer_take_child(struct computer *computer, pid_t pid, int status)
{
    if (pid == computer->actor.pid && WIFSTOPPED(status)) {
        actor_kill(&computer->actor, "it was stopped");
    } else if (pid == computer->actor.pid) {
        actor_reaped(&computer->actor, status);
        advance(computer, EVENT_ACTOR_ENDED);
    } else if (pid == json_get_int(computer->facts, "helper_pid", 0) && !WIFSTOPPED(status) &&
               computer->helper_status < 0) {
        computer->helper_status = status;
        tell_notice(computer);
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
