#include "supervisor/fleet/lifecycle.h"

#include <sys/wait.h>

#include "actors/runtime/loop/log.h"
#include "actors/runtime/loop/offload.h"
#include "proto/calls.h"
#include "proto/text.h"
#include "supervisor/fleet/paths.h"
#include "supervisor/fleet/pending.h"
#include "supervisor/front/operator.h"

#define LIMIT_CLOSING_RESTARTS 5
#define LIMIT_CALL_RESENDS 5
#define RESTART_PAUSE_MS 200

void lifecycle_tell_notice(struct computer *computer)
{
    mailbox_tell(&computer->actor.box, MSG_NOTICE, 0,
                 JSON_OBJECT({"held", json_boolean(computer->owner->behind)},
                             {"helper_status", json_integer(computer->helper_status)}));
}

void lifecycle_conclude_close(struct computer *computer, json_t *outcome)
{
    json_decref(computer->end);
    computer->end = outcome;
    paths_take_evidence(computer->owner, computer->id, json_object_get(outcome, "result"));
    lifecycle_advance(computer,
                      json_object_get(outcome, "error") ? EVENT_UNCONFIRMED : EVENT_CONFIRMED);
}

static void remove_folder(void *computer)
{
    folder_remove(&((struct computer *)computer)->folder);
}

static void on_cleared(void *computer)
{
    lifecycle_advance(computer, EVENT_CLEARED);
}

/* What the folder holds, and how slow its disk is, are not ours to say. */
static void clear(struct computer *computer)
{
    pending_fail_all(computer);
    offload(remove_folder, on_cleared, computer);
}

static void answer_last_calls(struct computer *computer)
{
    pending_answer_waiters(computer);
    operator_close(TAKE(computer->operators));
}

static void end_actor(struct computer *computer)
{
    actor_kill(&computer->actor, NULL);
    if (computer->actor.pid == 0)
        lifecycle_advance(computer, EVENT_ACTOR_ENDED);
}

/* No actor lives long enough to close it, so the helper's own word is all that there is. */
static void close_without_actor(struct computer *computer)
{
    int status = computer->helper_status;
    bool confirmed = folder_is_unused(&computer->folder) ||
                     (status >= 0 && WIFEXITED(status) && WEXITSTATUS(status) != EXIT_LEFTOVERS);
    struct error err;
    error_fill(&err, ERROR_CLEANUP_INCOMPLETE,
               "The computer was told to end, but no actor lived to confirm that. Close it again.");
    lifecycle_conclude_close(
        computer,
        confirmed
            ? JSON_OBJECT({"result",
                           JSON_OBJECT({"computer_id", json_text(computer->id)},
                                       {"teardown", json_text(json_get_text(computer->facts,
                                                                            "provider", "kill"))})})
            : outcome_of_error(
                  &err, JSON_OBJECT({"cleanup", json_string("incomplete")},
                                    {"resources", JSON_ARRAY(json_text(computer->folder.path))})));
}

static void on_spawn_failed(void *computer)
{
    lifecycle_advance(computer, EVENT_ACTOR_ENDED);
}

static void spawn_again(struct computer *computer)
{
    struct error err;
    computer->restarts++;
    if (!actor_spawn(&computer->actor, &computer->folder, &err)) {
        log_line("%s: %s", computer->id, err.text);
        timer_start(&computer->pause, RESTART_PAUSE_MS, on_spawn_failed, computer);
    }
    lifecycle_tell_notice(computer);
}

static void ask_to_close(struct computer *computer)
{
    if (!computer->actor.box.wire)
        pending_fail_all(computer);
    if (computer->actor.pid == 0)
        spawn_again(computer);
    json_auto_t *arguments = JSON_OBJECT({"computer_id", json_text(computer->id)});
    pending_add(computer, call_new(computer->owner, &op_close, arguments));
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
    pending_fail_all(computer);
    bool first = computer->closing_restarts++ == 0;
    if (!first)
        folder_cut_lifeline(&computer->folder);
    timer_start(&computer->pause, first ? 0 : RESTART_PAUSE_MS, resume_closing, computer);
}

void lifecycle_lose(struct computer *computer, const char *cause)
{
    if (computer->state != COMPUTER_STARTING && computer->state != COMPUTER_READY)
        return;
    computer->cause = xstrndup(cause, utf8_prefix(cause, strlen(cause), KIB));
    log_line("%s is lost: %s", computer->id, computer->cause);
    lifecycle_advance(computer, EVENT_CLOSE);
}

static bool dies_too_often(struct computer *computer)
{
    int64_t *oldest_ms = &computer->deaths_ms[computer->death_count % LIMIT_RESTARTS];
    bool often =
        computer->death_count++ >= LIMIT_RESTARTS && loop_now_ms() - *oldest_ms < RESTART_WINDOW_MS;
    *oldest_ms = loop_now_ms();
    return often;
}

/* The new actor gets every unanswered call again, and its journal tells which had begun. A call
 * may be what kills each actor, so it is given up before the computer would be. */
static void replace_actor(struct computer *computer)
{
    if (!computer->restart_asked && dies_too_often(computer)) {
        AUTO_FREE char *cause = xformat("its actor was restarted over %d times in %d s",
                                        LIMIT_RESTARTS, RESTART_WINDOW_MS / 1000);
        folder_cut_lifeline(&computer->folder);
        lifecycle_lose(computer, cause);
        return;
    }
    bool died = !computer->restart_asked;
    computer->restart_asked = false;
    spawn_again(computer);
    struct call *call, *next;
    TAILQ_FOREACH_SAFE (call, &computer->calls, link, next) {
        call->actors_outlived += died && computer->state == COMPUTER_READY;
        if (call->sink.answer && call->actors_outlived <= LIMIT_CALL_RESENDS) {
            pending_post(computer, call);
            continue;
        }
        pending_remove(computer, call);
        call_fail(call, JSON_OBJECT({"applied", json_string("unknown")}), ERROR_FAILED,
                  "The computer's actor died %d times with this call waiting, so it is not sent "
                  "again. The computer goes on: take a screenshot.",
                  call->actors_outlived);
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
    [COMPUTER_CLOSING][EVENT_UNCONFIRMED] = {COMPUTER_UNCONFIRMED, pending_answer_waiters},
    [COMPUTER_CLOSING][EVENT_ACTOR_ENDED] = {COMPUTER_CLOSING, replace_closing_actor},
    [COMPUTER_UNCONFIRMED][EVENT_CLOSE] = {COMPUTER_CLOSING, begin_closing},
    [COMPUTER_UNCONFIRMED][EVENT_ACTOR_ENDED] = {COMPUTER_UNCONFIRMED, pending_fail_all},
    [COMPUTER_ENDING][EVENT_ACTOR_ENDED] = {COMPUTER_CLEARING, clear},
    [COMPUTER_CLEARING][EVENT_CLEARED] = {COMPUTER_ENDED, answer_last_calls},
};

void lifecycle_advance(struct computer *computer, enum life_event event)
{
    const __auto_type step = &steps[computer->state][event];
    if (step->next)
        computer->state = step->next;
    if (step->act)
        step->act(computer);
}
