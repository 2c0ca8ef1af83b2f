#include "tests/faults/trial.h"

#include <signal.h>

#include "actors/runtime/files/file.h"
#include "proto/calls.h"
#include "proto/msg.h"
#include "proto/ops/op.h"
#include "proto/text.h"
#include "tests/faults/container.h"
#include "tests/faults/judge.h"
#include "tests/faults/patience.h"
#include "tests/faults/processes.h"

#define SHARED_TEXT_BYTES 9500 /* a call with so much goes through shared memory */
#define LEDGER_FILE "ledger"

#define MOST_PROBES 4
#define CLOSE_PAUSE_MS 200

static bool is_real(const struct trial *trial)
{
    return trial->fault->traits & TRAIT_REAL;
}

static bool on_docker(const struct trial *trial)
{
    return trial->fault->traits & TRAIT_DOCKER;
}

/* Takes the reference. */
static struct request *call(const struct trial *trial, const char *tool, json_t *arguments)
{
    json_object_set_new(arguments, "computer_id", json_string(cue_computer_id(trial->cue)));
    return server_call(tool, arguments);
}

static struct request *look(const struct trial *trial)
{
    return call(trial, TOOL_ACT, json_pack("{ss}", "action", "screenshot"));
}

struct request *trial_act(struct trial *trial, size_t padding)
{
    if (trial->action_count == MOST_TRIAL_ACTIONS)
        rig_fail("the trial has made %d actions, and is getting nowhere", MOST_TRIAL_ACTIONS);
    bool with_image = dice_below(&trial->dice, 2);
    if (is_real(trial) && with_image)
        look(trial);
    json_t *number = json_format("%lld%*s", (long long)server.last_id + 1, (int)padding, "");
    struct request *request =
        is_real(trial)
            ? call(trial, TOOL_RUN,
                   json_pack("{s[ssso]}", "argv", "sh", "-c", "echo $0 >>" LEDGER_FILE, number))
            : call(trial, TOOL_ACT,
                   json_pack("{sssosb}", "action", "type", "text", number, "screenshot",
                             with_image));
    return trial->actions[trial->action_count++] = request;
}

/* Sent without waiting. Some are large enough to go by file, and one may be cancelled. */
static void act_in_a_burst(struct trial *trial, int count)
{
    for (int i = 0; i < count; i++)
        trial_act(trial,
                  !is_real(trial) && dice_below(&trial->dice, 12) == 0 ? SHARED_TEXT_BYTES : 0);
    size_t back = dice_below(&trial->dice, 3 * (size_t)count);
    if (!is_real(trial) && back < (size_t)count)
        server_cancel(trial->actions[trial->action_count - 1 - back]);
}

void trial_cancel_all(struct trial *trial)
{
    trial->abandoned |= !trial->start->answered;
    if (!trial->start->answered)
        server_cancel(trial->start);
    for (size_t i = trial->action_count; i-- > 0;)
        if (!trial->actions[i]->answered && !trial->actions[i]->cancelled)
            server_cancel(trial->actions[i]);
    server_sync();
}

void trial_abandon(struct trial *trial)
{
    trial->abandoned = true;
    if (!trial->start->answered)
        trial_cancel_all(trial);
    if (trial->start->answered && !trial->close)
        trial->close = call(trial, op_close.name, json_object());
}

static bool nothing_is_owed(void)
{
    return server.ended || !server_first_owed();
}

static void await_replies(const struct trial *trial)
{
    bool may_build = is_real(trial) && !trial->start->answered;
    AWAIT_WITHIN(may_build ? BUILD_PATIENCE_MS : PATIENCE_MS, nothing_is_owed());
    const struct request *owed = server_first_owed();
    if (owed)
        rig_fail("request %lld (%s) gets no reply", (long long)owed->id,
                 owed->tool ? owed->tool : "no tool");
}

/* A real computer waits at no gate, so its faults race with it. */
static bool moment_has_come(const struct trial *trial)
{
    if (!trial->fault->strike)
        return trial->cue->fired;
    if (is_real(trial))
        return trial->cue->helper &&
               (trial->phase != PHASE_ACTING || trial->actions[trial->action_count - 4]->answered);
    return trial->cue->at_gate || trial->phase == PHASE_IDLE;
}

/* The engine is asked about its name at the end, when the record has gone. */
static void learn_sandbox(struct trial *trial)
{
    AUTO_FREE char *path = xformat("%s/sandbox.json", trial->cue->folder);
    AWAIT_BRISKLY((trial->sandbox = file_read_json(AT_FDCWD, path, NULL)) || nothing_is_owed());
}

/* While the gate is shut or a process is frozen, the witness cannot be waiting for the fault to
 * pass. */
static void meet_fault_if_due(struct trial *trial, enum phase first, enum phase last)
{
    if (trial->phase < first || trial->phase > last)
        return;
    AWAIT(moment_has_come(trial) || nothing_is_owed());
    if (on_docker(trial))
        learn_sandbox(trial);
    if (trial->fault->strike && moment_has_come(trial) && trial->fault->strike(trial))
        trial->cue->fired = trial->phase;
    rig_ask_witness();
    trial->cue->gate = PHASE_NONE;
    if (trial->frozen)
        processes_signal(trial->frozen, SIGCONT);
}

static void live_through(struct trial *trial, enum phase first, enum phase last)
{
    meet_fault_if_due(trial, first, last);
    await_replies(trial);
}

static bool is_in_use(const struct trial *trial)
{
    return trial->start->result && !trial->abandoned;
}

static bool finds_it_working(struct trial *trial)
{
    const struct request *action = trial_act(trial, 0), *shot = look(trial);
    await_replies(trial);
    return action->result && shot->result;
}

static bool finds_it_lost(struct trial *trial)
{
    const struct request *shot = look(trial);
    await_replies(trial);
    return strstr(json_get_text(shot->error, "message", ""), "The computer is lost: ") != NULL;
}

static void probe(struct trial *trial)
{
    if (trial->fault->fate == FATE_LOST && trial->cue->fired) {
        if (!AWAIT(finds_it_lost(trial)))
            rig_fail("the computer's calls do not say that it is lost");
        return;
    }
    for (int tries = 0; !finds_it_working(trial) && trial->fault->fate != FATE_OPEN;)
        if (++tries == MOST_PROBES)
            rig_fail("the computer works no more: %s",
                     json_get_text(server_request(server.last_id)->error, "message", ""));
}

static void fetch_ledger(struct trial *trial)
{
    const struct request *cat =
        call(trial, TOOL_RUN, json_pack("{s[ss]}", "argv", "cat", LEDGER_FILE));
    await_replies(trial);
    trial->has_ledger = cat->result != NULL;
    const char *text = json_get_text(cat->result, "stdout", "");
    for (char *end; *text && trial->cue->applied < MOST_LEDGER_ENTRIES; text = end + (*end != '\0'))
        trial->cue->ledger[trial->cue->applied++] = strtoll(text, &end, 10);
}

static void use(struct trial *trial)
{
    trial->cue->phase = PHASE_IDLE;
    if (trial->fault->strike) {
        act_in_a_burst(trial, 2);
        await_replies(trial);
    }
    live_through(trial, PHASE_IDLE, PHASE_IDLE);
    if (is_in_use(trial)) {
        trial->cue->phase = PHASE_ACTING;
        act_in_a_burst(trial, dice_between(&trial->dice, 6, 12));
        live_through(trial, PHASE_ACTING, PHASE_ACTING);
    }
    if (is_in_use(trial))
        probe(trial);
    if (is_in_use(trial) && is_real(trial))
        fetch_ledger(trial);
}

/* An id that is no longer known has been closed too. */
static bool closes_again(struct trial *trial)
{
    AWAIT_WITHIN(CLOSE_PAUSE_MS, false);
    const struct request *again = call(trial, op_close.name, json_object());
    await_replies(trial);
    return again->result || text_is(json_get_text(again->error, "code", ""), "invalid_request");
}

static void close_computer(struct trial *trial)
{
    if (is_in_use(trial)) {
        trial->cue->phase = PHASE_CLOSING;
        if (trial->fault->aim && trial->phase == PHASE_CLOSING)
            trial->target = trial->fault->aim(trial);
        trial->close = call(trial, op_close.name, json_object());
        live_through(trial, PHASE_CLOSING, PHASE_CLOSING);
    }
    const struct request *last = trial->close ? trial->close : trial->start;
    /* A start whose reply is over the budget has a result, and so a computer. */
    const json_t *details = json_object_get(last->error, "details");
    bool unconfirmed =
        last->error && (last == trial->close || json_object_get(details, "computer_id") ||
                        json_object_get(details, "result"));
    if (unconfirmed && !server.ended && !AWAIT(closes_again(trial)))
        rig_fail("the computer can never be closed");
}

static struct cue *prepare_cue(struct trial *trial, size_t fault_index)
{
    static const int most_spared[PHASE_COUNT] = {[PHASE_BOOTING] = 4, [PHASE_ACTING] = 4};
    struct cue *cue = rig_offer_cue();
    cue->fault = (int)fault_index;
    cue->fault_phase = trial->phase;
    cue->dice = dice_make(dice_roll(&trial->dice), 0);
    cue->spared = dice_between(&trial->dice, 0, most_spared[trial->phase]);
    cue->gate = trial->fault->strike ? trial->phase : PHASE_NONE;
    cue->phase = PHASE_BUILDING;
    return cue;
}

bool trial_run(size_t fault_index, enum phase phase, struct dice dice)
{
    AUTO_FREE struct trial *trial = xalloc(sizeof(*trial));
    trial->fault = catalogue_at(fault_index);
    trial->phase = phase;
    trial->dice = dice;
    trial->has_ledger = !is_real(trial);
    rig_open();
    trial->cue = prepare_cue(trial, fault_index);

    trial->start = rig_start_computer(on_docker(trial) ? "docker" : "local");
    live_through(trial, PHASE_BUILDING, PHASE_BOOTING);
    if (is_in_use(trial))
        use(trial);
    close_computer(trial);
    rig_ask_witness();
    rig_await_nothing_left();
    if (trial->sandbox)
        container_await_gone(json_get_text(trial->sandbox, "sandbox_id", ""));
    json_decref(trial->sandbox);
    judge_trial(trial);

    bool fired = trial->cue->fired;
    cue_close(trial->cue);
    server_forget();
    return fired;
}
