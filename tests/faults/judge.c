#include "tests/faults/judge.h"

#include "proto/text.h"
#include "tests/faults/driver.h"
#include "tests/faults/remote.h"

#define MOST_SHOWN_ACTIONS 32

static const char *message_of(const struct request *request)
{
    return json_get_text(request->error, "message", "");
}

bool judge_was_applied(const struct trial *trial, const struct request *action)
{
    for (size_t i = 0; i < trial->cue->applied; i++)
        if (trial->cue->ledger[i] == action->id)
            return true;
    return false;
}

/* A line for each action. The caller frees it. */
static char *describe_actions(const struct trial *trial)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < MIN(trial->action_count, MOST_SHOWN_ACTIONS); i++) {
        const struct request *action = trial->actions[i];
        buf_format(&text, "\n  %lld: %s, %s%s%.100s", (long long)action->id,
                   judge_was_applied(trial, action) ? "applied" : "not applied",
                   action->cancelled ? "cancelled " : "", action->result ? "succeeded" : "",
                   message_of(action));
    }
    return buf_take(&text);
}

static void judge_order(const struct cue *cue)
{
    for (size_t i = 1; i < cue->applied; i++)
        if (cue->ledger[i] <= cue->ledger[i - 1])
            rig_fail("action %lld was applied %s", (long long)cue->ledger[i],
                     cue->ledger[i] == cue->ledger[i - 1] ? "twice" : "out of order, or twice");
}

static void judge_truth(const struct trial *trial, const struct request *action)
{
    const char *said = json_get_text(json_object_get(action->error, "details"), "applied", "");
    bool applied = judge_was_applied(trial, action);
    if (action->result && !applied)
        rig_fail("action %lld succeeded, but was never applied", (long long)action->id);
    if (text_is(said, "no") && applied)
        rig_fail("action %lld was applied, but its error denies that: %s", (long long)action->id,
                 message_of(action));
    if (json_get_int(json_object_get(action->result, "result"), "typed", action->id) != action->id)
        rig_fail("action %lld got the answer to another", (long long)action->id);
}

static void judge_indexes(const struct trial *trial)
{
    int64_t last = -1;
    for (size_t i = 0; i < trial->action_count; i++) {
        int64_t index = json_get_int(trial->actions[i]->result, "action_index", last + 1);
        if (index <= last)
            rig_fail("action_index went from %lld to %lld", (long long)last, (long long)index);
        last = trial->actions[i]->result ? index : last;
    }
}

/* Answers that were on their way go with an actor, but only one call can have begun in vain. */
static void judge_failures(const struct trial *trial)
{
    size_t allowed = trial->fault->fate == FATE_UNHARMED ? 0 : 1;
    for (size_t i = 0, lost = 0; i < trial->action_count; i++) {
        const struct request *action = trial->actions[i];
        bool over_limit = text_is(json_get_text(action->error, "code", ""), "resource_constraint");
        if (action->error && !over_limit && (!allowed || !judge_was_applied(trial, action)) &&
            ++lost > allowed)
            rig_fail("action %lld should have run:%s", (long long)action->id,
                     describe_actions(trial));
    }
}

static void judge_fate(const struct trial *trial)
{
    const struct fault *fault = trial->fault;
    enum fate fate = trial->cue->fired ? fault->fate : FATE_UNHARMED;
    if (trial->start->error && fate <= FATE_KEPT && !trial->abandoned)
        rig_fail("the start failed: %s", message_of(trial->start));
    if (trial->close && trial->close->error && fate <= FATE_SHAKEN)
        rig_fail("the close failed: %s", message_of(trial->close));
    if (fate <= FATE_SHAKEN && !trial->abandoned && trial->has_ledger)
        judge_failures(trial);
    if (trial->cue->actors > 1 && !(fault->traits & TRAIT_NEW_ACTOR))
        rig_fail("the fault cost the actor its life");
}

static bool has_line(const char *log, const char *computer_id, const char *pattern)
{
    AUTO_FREE char *lines = xstrdup(log);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, computer_id) && text_matches(line, pattern))
            return true;
    return false;
}

/* A computer that is being closed may be gone before a fault on its link is noticed. */
void judge_log(const struct cue *cue)
{
    AUTO_BUF struct buf text = {0};
    rig_read_log(&text);
    const char *log = buf_text(&text), *id = cue_computer_id(cue), *due = cue_fault(cue)->logged;
    if (due && cue->fired && cue->fired < PHASE_CLOSING && !has_line(log, id, due))
        rig_fail("no line of the log says \"%s\":\n%s", due, log);
    if (has_line(log, id, "SIG(SEGV|ABRT|BUS|ILL|FPE|PIPE)"))
        rig_fail("a process crashed:\n%s", log);
    if (strstr(log, DRIVER_TOKEN) || strstr(log, REMOTE_TOKEN))
        rig_fail("the log holds a token:\n%s", log);
}

void judge_trial(const struct trial *trial)
{
    bool truthful = !(trial->fault->traits & TRAIT_LIES);
    judge_order(trial->cue);
    for (size_t i = 0; i < trial->action_count && truthful && trial->has_ledger; i++)
        judge_truth(trial, trial->actions[i]);
    if (truthful)
        judge_indexes(trial);
    judge_fate(trial);
    judge_log(trial->cue);
}
