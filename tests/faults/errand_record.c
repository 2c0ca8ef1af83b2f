/* The errand that records: numbered actions before, during and after a mishap, and then the
 * archive. */
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/text.h"
#include "tests/faults/command.h"
#include "tests/faults/errand.h"
#include "tests/faults/patience.h"

#define BURST 6

/* A burst's entries then need more than the last page of their file, which a full disk still has.
 */
#define PADDING 900

enum burst {
    BEFORE,
    DURING,
    AFTER,
    BURSTS
};

struct take {
    struct errand *errand;
    struct request *actions[BURSTS][BURST];
    char *folder; /* the archive, unpacked */
    json_t *manifest, *entries;
};

static void act(struct take *take, enum burst burst)
{
    for (size_t i = 0; i < BURST; i++)
        take->actions[burst][i] = errand_call(
            take->errand, TOOL_RUN,
            json_pack("{s[so]}", "argv", "true",
                      json_format("%lld%*s", (long long)server.last_id + 1, PADDING, "")));
    take->errand->call = take->actions[burst][BURST - 1];
}

static void keep_entry(void *entries, json_t *entry)
{
    json_array_append(entries, entry);
}

static void unpack(struct take *take)
{
    const char *id = cue_computer_id(take->errand->cue);
    AUTO_FREE char *evidence = rig_path(RIG_STATE "/evidence");
    AUTO_FREE char *archive = xformat("%s/%s.tar", evidence, id);
    take->folder = xformat("%s/%s", evidence, id);
    if (access(archive, F_OK) < 0 || access(take->folder, F_OK) == 0)
        rig_fail("there is no archive of the evidence, or its spool is left");
    free(COMMAND("tar", "-xf", archive, "-C", evidence));
    unlink(archive);
    AUTO_FD int fd = open(take->folder, O_RDONLY | O_CLOEXEC);
    struct error err;
    take->entries = json_array();
    if (!(take->manifest = file_read_json(fd, "manifest.json", &err)) ||
        !file_read_json_lines(fd, "actions.jsonl", keep_entry, take->entries, &err))
        rig_fail("the evidence is not whole: %s", err.text);
}

static const json_t *find_entry(const struct take *take, const struct request *action)
{
    AUTO_FREE char *mark = xformat("\"%lld  ", (long long)action->id);
    for (size_t i = 0; i < json_array_size(take->entries); i++) {
        AUTO_FREE char *text = json_show(json_array_get(take->entries, i));
        if (strstr(text, mark))
            return json_array_get(take->entries, i);
    }
    return NULL;
}

/* Only an action that met the mishap may be missing, and only if the manifest says so. */
static void judge_actions(const struct take *take)
{
    bool notes_gap = json_get_text(take->manifest, "log_error", NULL) != NULL;
    for (enum burst burst = BEFORE; burst < BURSTS; burst++) {
        for (size_t i = 0; i < BURST && take->actions[burst][i]; i++) {
            const struct request *action = take->actions[burst][i];
            const char *outcome = json_get_text(find_entry(take, action), "outcome", "missing");
            if (action->result && !text_is(outcome, "applied") && !(burst == DURING && notes_gap))
                rig_fail("action %lld succeeded %s the fault, but is %s in the evidence",
                         (long long)action->id,
                         (const char *[]){"before", "during", "after"}[burst], outcome);
            if (action->error && take->errand->mishap->fate == FATE_UNHARMED)
                rig_fail("an action failed: %s", json_get_text(action->error, "message", ""));
        }
    }
}

static void judge_segments(const struct take *take, const json_t *segments)
{
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *segment = json_array_get(segments, i);
        AUTO_FREE char *path = xformat("%s/%s", take->folder, json_get_text(segment, "file", ""));
        AUTO_FREE char *hash = COMMAND("sha256sum", path);
        if (!text_starts(hash, json_get_text(segment, "sha256", "none")))
            rig_fail("%s is not the segment that the manifest lists", path);
    }
}

static void judge_video(const struct take *take)
{
    const struct errand *errand = take->errand;
    const json_t *recordings = json_object_get(take->manifest, "recordings");
    bool notes_loss = false;
    for (size_t i = 0; i < json_array_size(recordings); i++) {
        const json_t *recording = json_array_get(recordings, i);
        judge_segments(take, json_object_get(recording, "segments"));
        notes_loss |= !text_is(json_get_text(recording, "ended_by", NULL), "end") ||
                      json_array_size(json_object_get(recording, "refused")) > 0;
    }
    const json_t *last = json_array_get(recordings, json_array_size(recordings) - 1);
    const json_t *entry =
        find_entry(take, take->actions[errand_survives(errand) ? AFTER : BEFORE][0]);
    bool reaches_end =
        json_array_size(json_object_get(last, "segments")) > 0 &&
        text_is(json_get_text(last, "ended_by", NULL), "end") &&
        strcmp(json_get_text(last, "ended_at", ""), json_get_text(entry, "started_at", "")) > 0;
    bool may_end = !errand_survives(errand) || errand->mishap->traits & MISHAP_NO_VIDEO;
    if (!reaches_end && !(may_end && notes_loss))
        rig_fail("the video ends before the actions do: %s", json_show(take->manifest));
    if (notes_loss && !may_end && errand->mishap->fate == FATE_UNHARMED)
        rig_fail("video was lost: %s", json_show(take->manifest));
}

void errand_record(struct errand *errand)
{
    struct take take = {errand};
    act(&take, BEFORE);
    errand_await(errand->call);
    errand_aim(errand);
    bool ahead = errand->mishap->traits & MISHAP_AHEAD;
    if (ahead)
        errand_strike(errand);
    act(&take, DURING);
    const struct request *cue = take.actions[DURING][dice_below(&errand->dice, BURST / 2)];
    errand_await(ahead ? errand->call : cue);
    if (!ahead)
        errand_strike(errand);
    errand_mend(errand);
    for (size_t i = 0; i < BURST; i++)
        errand_await(take.actions[DURING][i]);
    if (errand_survives(errand)) {
        errand_command(errand, json_pack("[s]", "true"));
        if (!(errand->mishap->traits & MISHAP_NO_VIDEO) &&
            !AWAIT(errand_find(errand, RECORDER_COMMAND)))
            rig_fail("the recording does not go on");
        act(&take, AFTER);
        errand_await(errand->call);
    }
    errand_close(errand);
    unpack(&take);
    judge_actions(&take);
    judge_video(&take);
    file_remove_tree(AT_FDCWD, take.folder, NULL);
    free(take.folder);
    json_decref(take.manifest);
    json_decref(take.entries);
}
