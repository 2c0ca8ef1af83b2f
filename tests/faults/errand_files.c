/* The errands that move files: a save, a copy either way, and a reset. */
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/process/process.h"
#include "proto/text.h"
#include "tests/faults/command.h"
#include "tests/faults/disk.h"
#include "tests/faults/edition.h"
#include "tests/faults/errand.h"
#include "tests/faults/patience.h"
#include "tests/faults/processes.h"

/* What the computer holds before the call, what the host offers, and what the next call writes. */
#define USED_EDITION 2
#define HOST_EDITION 3
#define NEXT_EDITION 4

/* How long the files are watched for the late effects of a call that has ended. */
#define LINGER_MS 600

/* What the desktop may write by itself meanwhile. */
#define SLACK_BYTES ((int64_t)MIB)

struct move {
    struct errand *errand;
    char *host_desk, *host_work, *desk, *work;
    bool as_archive;
    pid_t app;
    int64_t home_bytes, tmp_bytes, host_bytes; /* in use before the call */
};

static bool is_outward(const struct move *move)
{
    return move->errand->chore == CHORE_SAVE || move->errand->chore == CHORE_COPY_OUT;
}

static void write_inside(const struct move *move, int edition)
{
    errand_command(move->errand, json_pack("[sssso]", "perl", "scribe.pl", "once", WORK,
                                           json_format("%d", edition)));
}

static void prepare(struct move *move)
{
    AUTO_FREE char *edition = xformat("%d", HOST_EDITION);
    file_remove_tree(AT_FDCWD, move->host_desk, NULL);
    file_make_folders(AT_FDCWD, move->host_desk, 0755, NULL);
    if (move->errand->chore == CHORE_COPY_IN)
        free(COMMAND("perl", SCRIBE, "once", move->host_work, edition));
    write_inside(move, USED_EDITION);
    if (move->errand->chore == CHORE_RESET)
        errand_command(move->errand, json_pack("[ss]", "touch", WORK "/a/000-stray"));
    move->home_bytes = disk_used_bytes(move->errand->home);
    move->tmp_bytes = disk_used_bytes(move->errand->tmp);
    move->host_bytes = disk_used_bytes(move->host_desk);
}

static struct request *call(const struct move *move)
{
    const struct errand *errand = move->errand;
    if (errand->chore == CHORE_RESET)
        return errand_call(errand, TOOL_ACT, json_pack("{ss}", "action", "reset"));
    if (errand->chore == CHORE_SAVE)
        return errand_call(errand, "save_build_computer",
                           json_pack("{ss}", "path", move->host_work));
    return errand_call(errand, "copy_build_computer_files",
                       json_pack("{ssssss}", "direction", is_outward(move) ? "out" : "in",
                                 "host_path", move->host_work, "computer_path", WORK));
}

static bool is_stopped(pid_t pid)
{
    struct process process;
    return process_read(pid, &process) && process.state == 'T';
}

/* `depth` is how many bytes the disks must have gained or lost. A reset first ends the app. */
static bool moment_has_come(const struct move *move, int64_t depth)
{
    const struct errand *errand = move->errand;
    if (errand->mishap->traits & MISHAP_IN_PAUSE)
        return is_stopped(move->app);
    if (depth == 0)
        return errand->chore == CHORE_RESET ? !processes_match(move->app, "scribe.pl app")
                                            : errand_find_transfer(errand) != 0;
    if (errand->chore == CHORE_RESET)
        return !process_read(move->app, &(struct process){0});
    return is_outward(move) ? disk_used_bytes(move->host_desk) - move->host_bytes >= depth
                            : disk_used_bytes(errand->home) - move->home_bytes >= depth;
}

static void meet_mishap(struct move *move)
{
    struct errand *errand = move->errand;
    bool ahead = errand->mishap->traits & MISHAP_AHEAD;
    bool at_once = dice_below(&errand->dice, 3) < (errand->chore == CHORE_RESET ? 2 : 1);
    int64_t depth = at_once ? 0 : 1 + (int64_t)dice_below(&errand->dice, EDITION_BYTES);
    move->app = errand_find(errand, APP_COMMAND);
    errand_aim(errand);
    if (ahead)
        errand_strike(errand);
    errand->call = call(move);
    if (ahead) {
        errand_await(errand->call);
    } else {
        AWAIT_BRISKLY(errand->call->answered || moment_has_come(move, depth));
        if (!errand->call->answered)
            errand_strike(errand);
    }
    errand_mend(errand);
    errand_await(errand->call);
}

static struct edition read_destination(const struct move *move)
{
    if (!is_outward(move))
        return edition_read(move->work);
    if (move->errand->chore == CHORE_COPY_OUT || access(move->host_work, F_OK) < 0)
        return edition_read(move->host_work);
    AUTO_FREE char *unpacked = rig_path("unpacked");
    if (move->as_archive) {
        file_remove_tree(AT_FDCWD, unpacked, NULL);
        file_make_folders(AT_FDCWD, unpacked, 0700, NULL);
        free(COMMAND("tar", "-xf", move->host_work, "-C", unpacked));
    }
    const char *bundle = move->as_archive ? unpacked : move->host_work;
    AUTO_FREE char *work = xformat("%s/envs/desk/seed/" WORK, bundle);
    AUTO_FREE char *declaration = xformat("%s/envs/desk/app.json", bundle);
    struct edition edition = edition_read(work);
    return edition.exists && access(declaration, F_OK) == 0
               ? edition
               : (struct edition){.exists = true, .flaw = "a part of a bundle"};
}

static bool is_whole(const struct move *move, const struct edition *found)
{
    if (found->exists && !*found->flaw && found->newest >= FIRST_RUNNING_EDITION)
        return true;
    return edition_is(found, is_outward(move)                     ? USED_EDITION
                             : move->errand->chore == CHORE_RESET ? SEED_EDITION
                                                                  : HOST_EDITION);
}

/* A call that was cut off may have just finished, and then does not deny it. A reset that fails
 * may stop anywhere, since what it destroys was to go anyway. */
static void judge_destination(const struct move *move, const struct request *request)
{
    struct edition found = read_destination(move);
    if (request->result && !is_whole(move, &found))
        rig_fail("the call succeeded, but its destination has %s", edition_describe(&found));
    if (request->result || move->errand->chore == CHORE_RESET)
        return;
    const char *applied = json_get_text(json_object_get(request->error, "details"), "applied", "");
    bool as_it_was = is_outward(move) ? !found.exists : edition_is(&found, USED_EDITION);
    if (!as_it_was && (text_is(applied, "no") || !is_whole(move, &found)))
        rig_fail("the call failed (%s), but its destination has %s",
                 json_get_text(request->error, "message", "it was cut off"),
                 edition_describe(&found));
}

static void add_strangers(const char *desk, const char *work, struct buf *out)
{
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, desk, &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (!text_is(names.items[i], basename(work)))
            buf_format(out, "\n  %s/%s", desk, names.items[i]);
}

/* A draft in the computer is known by the room that it takes, wherever it is. */
static bool has_no_draft(const struct move *move, bool inside, struct buf *drafts)
{
    buf_truncate(drafts, 0);
    add_strangers(move->host_desk, move->host_work, drafts);
    if (!inside)
        return drafts->size == 0;
    add_strangers(move->desk, move->work, drafts);
    int64_t gained = MAX(disk_used_bytes(move->errand->home) - move->home_bytes,
                         disk_used_bytes(move->errand->tmp) - move->tmp_bytes);
    if (gained > SLACK_BYTES)
        buf_format(drafts, "\n  %lld bytes more on the computer's disk", (long long)gained);
    return drafts->size == 0;
}

static void await_no_draft(const struct move *move, bool inside)
{
    AUTO_BUF struct buf drafts = {0};
    if (!AWAIT(has_no_draft(move, inside, &drafts)))
        rig_fail("a draft is left:%s", buf_text(&drafts));
}

/* The next call writes the very files that the last one was working on. */
static void judge_next_call(const struct move *move)
{
    const struct errand *errand = move->errand;
    if (errand->call->result)
        judge_destination(move, errand->call);
    if (errand->chore == CHORE_RESET) {
        errand_command(errand, json_pack("[sss]", "rm", "-f", WORK "/a/000-stray"));
    } else if (!errand->call->result) {
        errand_command(errand, json_pack("[s]", "true"));
        judge_destination(move, errand->call);
    }
    write_inside(move, NEXT_EDITION);
    bool existed = access(move->host_work, F_OK) == 0;
    AWAIT_WITHIN(errand->call->result ? 0 : LINGER_MS, false);
    struct edition found = edition_read(move->work);
    if (!edition_is(&found, NEXT_EDITION))
        rig_fail("what the next call wrote has become %s", edition_describe(&found));
    if (existed != (access(move->host_work, F_OK) == 0))
        rig_fail("the call changed the host after the next had run");
}

static bool app_runs(const struct errand *errand)
{
    pid_t app = errand_find(errand, APP_COMMAND);
    return app && !is_stopped(app);
}

static void judge_survivor(struct move *move)
{
    const struct errand *errand = move->errand;
    if (errand->call->error && (!errand->struck || errand->mishap->fate == FATE_UNHARMED))
        rig_fail("the call failed: %s", json_get_text(errand->call->error, "message", ""));
    judge_next_call(move);
    await_no_draft(move, true);
    if ((errand->chore != CHORE_RESET || errand->call->result) && !AWAIT(app_runs(errand)))
        rig_fail("the app stays stopped, or has gone");
    if (errand->call->result)
        return;
    prepare(move);
    const struct request *again = call(move);
    errand_await(again);
    if (!again->result)
        rig_fail("the call fails again, with the fault long past: %s",
                 json_get_text(again->error, "message", ""));
    judge_destination(move, again);
    if (!AWAIT(app_runs(errand)))
        rig_fail("the app does not run after the call was made again");
}

void errand_move_files(struct errand *errand)
{
    bool as_archive = errand->chore == CHORE_SAVE && dice_below(&errand->dice, 3) == 0;
    AUTO_FREE char *host_desk = rig_path(RIG_HOST "/" DESK);
    AUTO_FREE char *host_work = xformat("%s/work%s", host_desk, as_archive ? ".tar" : "");
    AUTO_FREE char *desk = xformat("%s/" DESK, errand->home);
    AUTO_FREE char *work = xformat("%s/" WORK, errand->home);
    struct move move = {errand, host_desk, host_work, desk, work, as_archive};
    prepare(&move);
    meet_mishap(&move);
    if (errand_survives(errand))
        judge_survivor(&move);
    errand_close(errand);
    if (!errand_survives(errand) && is_outward(&move))
        judge_destination(&move, errand->call);
    await_no_draft(&move, false);
    file_remove_tree(AT_FDCWD, host_desk, NULL);
}
