/* The errands that fork: a snapshot, and a reset to one. */
#include <glob.h>

#include "actors/runtime/process/process.h"
#include "proto/computer.h"
#include "proto/ops/op.h"
#include "proto/text.h"
#include "tests/faults/edition.h"
#include "tests/faults/errand.h"
#include "tests/faults/patience.h"
#include "tests/faults/processes.h"

#define KEPT_EDITION 2
#define LATER_EDITION 3
#define LONGEST_DUMP_MS 150
#define LONGEST_RESTORE_MS 40

static void write_inside(const struct errand *errand, int edition)
{
    errand_command(errand, json_pack("[sssso]", "perl", "scribe.pl", "once", WORK,
                                     json_format("%d", edition)));
}

/* With no id, a snapshot. */
static struct request *call(const struct errand *errand, const char *id)
{
    return id ? errand_call(errand, TOOL_ACT, json_pack("{ssss}", "action", "reset", "to", id))
              : errand_call(errand, op_snapshot.name, json_object());
}

static const json_t *succeed(const struct request *request)
{
    if (!AWAIT_WITHIN(BUILD_PATIENCE_MS, request->answered) || !request->result)
        rig_fail("%s fails with no fault: %s", request->tool,
                 json_get_text(request->error, "message", "no reply"));
    return request->result;
}

static void meet_mishap(struct errand *errand, const char *id)
{
    errand_aim(errand);
    errand->call = call(errand, id);
    AWAIT_BRISKLY(errand->call->answered || processes_find(errand->cue->helper, CRIU_COMMAND));
    AWAIT_WITH_PAUSES(dice_between(&errand->dice, 0, id ? LONGEST_RESTORE_MS : LONGEST_DUMP_MS), 1,
                      errand->call->answered);
    if (!errand->call->answered)
        errand_strike(errand);
    errand_mend(errand);
    errand_await(errand->call);
}

static struct edition read_only_sandbox(struct errand *errand)
{
    errand_command(errand, json_pack("[s]", "true"));
    pid_t helper = errand->cue->helper;
    if (!AWAIT(processes_count(helper, "carrel-guest init$") == 1 &&
               !processes_find(helper, "^[^ ]*/ld-linux")))
        rig_fail("CRIU, or a second sandbox, is left");
    errand->init = processes_find(helper, "carrel-guest init$");
    struct process app;
    if (!process_read(errand_find(errand, APP_COMMAND), &app) || strchr("Tt", app.state))
        rig_fail("the app stays stopped, or has gone");
    AUTO_FREE char *work = xformat("/proc/%d/root" COMPUTER_HOME "/" WORK, app.pid);
    return edition_read(work);
}

static size_t count_shelved(void)
{
    glob_t found = {0};
    AUTO_FREE char *pattern = rig_path("run/shelf-*/snap-*");
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* A call that was cut off may have just finished, and then does not deny it. */
static void judge_survivor(struct errand *errand, const char *id)
{
    const struct request *request = errand->call;
    if (request->error && (!errand->struck || errand->mishap->fate == FATE_UNHARMED))
        rig_fail("the call failed: %s", json_get_text(request->error, "message", ""));
    const char *applied =
        json_get_text(json_object_get(request->error, "details"), "applied", "no");
    bool may_have = !request->error || !text_is(applied, "no");
    pid_t init = errand->init;
    struct edition found = read_only_sandbox(errand);
    bool replaced = errand->init != init;
    if (replaced ? !id || !may_have : id && request->result)
        rig_fail("the sandbox is %s, which the reply denies", replaced ? "new" : "the old one");
    if (!edition_is(&found, id && !replaced ? LATER_EDITION : KEPT_EDITION))
        rig_fail("the computer has %s", edition_describe(&found));

    const json_t *snapshots =
        json_object_get(succeed(server_call(op_list.name, json_object())), "snapshots");
    size_t count = json_array_size(snapshots);
    if (count != count_shelved() || count < (id || request->result) || count > (id || may_have))
        rig_fail("%zu snapshots are listed, and %zu are on the shelf", count, count_shelved());
    const json_t *kept = count ? json_array_get(snapshots, 0) : succeed(call(errand, NULL));
    write_inside(errand, LATER_EDITION);
    succeed(call(errand, json_get_text(kept, "snapshot_id", "")));
    found = read_only_sandbox(errand);
    if (!edition_is(&found, KEPT_EDITION))
        rig_fail("the snapshot has %s", edition_describe(&found));
}

/* Killed at the wrong moment, CRIU takes a process with it. That must never go unsaid. */
static bool was_told_of_harm(const struct errand *errand)
{
    return errand->chore == CHORE_SNAPSHOT && text_is(errand->mishap->name, "kill-criu") &&
           strstr(json_get_text(errand->call->error, "message", ""),
                  "CRIU was killed in a snapshot");
}

/* Once the copy has taken over, its freezer is a part of the computer. */
static bool struck_the_copy(const struct errand *errand)
{
    const json_t *details = json_object_get(errand->call->error, "details");
    return errand->chore == CHORE_RESTORE && errand->struck &&
           text_is(errand->mishap->name, "kill-freezer") &&
           !text_is(json_get_text(details, "applied", "yes"), "no");
}

void errand_fork(struct errand *errand)
{
    const char *id = NULL;
    write_inside(errand, KEPT_EDITION);
    if (errand->chore == CHORE_RESTORE) {
        id = json_get_text(succeed(call(errand, NULL)), "snapshot_id", "");
        write_inside(errand, LATER_EDITION);
    }
    meet_mishap(errand, id);
    if (errand_survives(errand) && !was_told_of_harm(errand) && !struck_the_copy(errand))
        judge_survivor(errand, id);
    errand_close(errand);
}
