#include "actors/computer/task/witness.h"

#include <sha2.h>

#include "actors/computer/action_log.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/transfer.h"
#include "actors/computer/record/recorder.h"
#include "actors/computer/record/spool.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/loop/loop.h"
#include "proto/ops/tasks.h"
#include "proto/text.h"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

/* It has task, directory, first_recording and stages; and once it has ended, the last call's
 * result. That has a record once the record is written. */
static json_t *read_state(void)
{
    AUTO_FREE char *path = journal_path("witness.json");
    return file_read_json(AT_FDCWD, path, NULL);
}

static bool write_state(const json_t *state, struct error *err)
{
    AUTO_FREE char *path = journal_path("witness.json");
    return file_write_json(AT_FDCWD, path, state, err);
}

/* By what it asks and how it grades. */
static json_t *identify(const json_t *task)
{
    json_auto_t *core =
        JSON_COPY_MEMBERS(json_object(), task, "name", "prompt", "checks", "readers");
    AUTO_FREE char *text = xcheck(json_dumps(core, JSON_COMPACT | JSON_SORT_KEYS));
    char sum[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)text, strlen(text), sum);
    return JSON_OBJECT(JSON_COPY(task, "name"), {"sha256", json_string(sum)});
}

struct doings {
    int64_t input, reset; /* the index of the last that was applied, or -1 */
    bool reset_in_doubt;
};

static struct doings read_doings(void)
{
    static const char *const inputs[] = {"click", "drag",       "scroll",   "type",
                                         "key",   "mouse_down", "key_down", "type_secret"};
    json_auto_t *log = action_log_read(0);
    const json_t *applied = json_object_get(log, "last_applied");
    struct doings doings = {-1, json_get_int(applied, "reset", -1)};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        doings.input = MAX(doings.input, json_get_int(applied, inputs[i], -1));
    const json_t *entries = json_object_get(log, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        doings.reset_in_doubt |= json_get_int(entry, "index", -1) > doings.reset &&
                                 text_is(json_get_text(entry, "action", ""), "reset") &&
                                 text_is(json_get_text(entry, "outcome", ""), "failed");
    }
    return doings;
}

static bool admit_seed(const json_t *task, const json_t *arguments, struct error *err)
{
    AUTO_FREE char *bundle = journal_path("bundle");
    AUTO_FD int fd = open(bundle, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    json_auto_t *kept = task_file_read(fd, json_get_text(task, "name", ""), err);
    if (!kept)
        return error_prefix(err, "A witness is of a task in its computer's bundle");
    json_auto_t *given = identify(task), *wanted = identify(kept);
    if (!json_equal(given, wanted))
        return refuse(err, "The task differs from the bundle's of that name. Give its name alone.");
    struct doings doings = read_doings();
    if (doings.input > doings.reset)
        return refuse(err, "The stage seed needs a computer that has had no input. Start another.");
    if (!json_object_get(arguments, "directory"))
        return refuse(err, "The stage seed needs directory, a new host folder for the record.");
    json_auto_t *order = JSON_OBJECT(JSON_COPY(arguments, "directory"));
    json_auto_t *usable = transfer_ask("witness", order, err);
    return usable != NULL;
}

static bool admit_later(enum stage stage, const json_t *last, struct error *err)
{
    struct doings doings = read_doings();
    int64_t since = json_get_int(last, "actions_before", 0);
    if (doings.reset_in_doubt)
        return refuse(err, "A reset failed, and may or may not have had its effect. Reset again.");
    if (stage == STAGE_AFTER_RESET)
        return (doings.reset >= since && doings.reset > doings.input) ||
               refuse(err, "The stage after_reset needs a reset since the last stage, and no input "
                           "after it.");
    return (doings.input >= since && doings.input > doings.reset) ||
           refuse(err, "The stage %s needs input since the last stage, and no reset after it.",
                  witness_stages[stage]);
}

enum witness_admission witness_admit(const json_t *task, const json_t *arguments,
                                     struct reply *reply)
{
    struct error *err = &reply->err;
    const char *name = json_get_text(arguments, "stage", NULL);
    if (json_object_get(arguments, "directory") && !text_is(name, "seed"))
        return refuse(err, "directory goes only with the stage seed.");
    if (!name)
        return WITNESS_NONE;
    json_auto_t *state = read_state(), *identity = identify(task);
    const json_t *stages = json_object_get(state, "stages");
    size_t next = json_array_size(stages);
    const json_t *last = json_array_get(stages, next - 1);
    if (state && !json_equal(identity, json_object_get(state, "task")))
        return refuse(err, "This computer's witness is of another task. A computer has only one.");
    if (json_object_get(state, "result"))
        return text_is(name, json_get_text(last, "stage", ""))
                   ? WITNESS_ENDED
                   : refuse(err, "This computer's witness has ended. Start another computer.");
    if (!text_is(name, witness_stages[next]))
        return refuse(err, "The witness's next stage is %s.", witness_stages[next]);
    bool admitted = next == STAGE_SEED ? admit_seed(task, arguments, err)
                                       : admit_later((enum stage)next, last, err);
    return admitted ? WITNESS_ADMITTED : WITNESS_REFUSED;
}

/* Gives what to do about a stage that does not hold, or NULL. */
static const char *find_fault(enum stage stage, const json_t *results, const json_t *on_seed,
                              bool *undecided)
{
    static const char *const remedies[] = {
        "Every check passes before anything is done. Add one that the task's edit makes pass.",
        "A check fails after the edit. Do the task and save it, or mend that check.",
        "Every check passes on the near miss. Add one that tells it from the task.",
        "The reset did not bring every check back to what it was. Add its files to the app's "
        "paths."};
    bool fails = false, unsure = false, differs = false;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *row = json_array_get(results, i);
        bool open = json_get_bool(row, "undecided"), passed = json_get_bool(row, "passed");
        unsure |= open;
        fails |= !open && !passed;
        differs |= !open && passed != json_get_bool(json_array_get(on_seed, i), "passed");
    }
    bool moved = stage == STAGE_AFTER_RESET && differs;
    *undecided = unsure && !fails && !moved;
    return moved || fails == (stage == STAGE_AFTER_EDIT) ? remedies[stage] : NULL;
}

static bool write_record(json_t *state, struct reply *reply)
{
    json_t *witness = json_object_get(json_object_get(state, "result"), "witness");
    const json_t *stages = json_object_get(state, "stages");
    bool held = json_get_bool(witness, "held");
    if (!recorder_conclude(&reply->err))
        return false;
    json_auto_t *log = action_log_read(0);
    AUTO_FREE char *folder = spool_folder();
    json_auto_t *order = JSON_OBJECT(
        JSON_COPY(state, "directory"), JSON_COPY(state, "first_recording"),
        JSON_COPY(state, "recording_id"), {"spool", json_text(folder)},
        {"recording_error", json_member(spool.ending, "error")},
        {"record", JSON_OBJECT({"verdict", json_string(held ? "held" : "failed")},
                               {"failed_stage", held ? json_null() : json_member(witness, "stage")},
                               JSON_COPY(state, "task"), {"stages", json_deep_copy(stages)},
                               {"actions", json_member(log, "entries")},
                               {"actions_dropped", json_member(log, "dropped")})});
    json_t *record = transfer_ask("witness", order, &reply->err);
    if (!record)
        return error_prefix(&reply->err,
                            "The witness has ended, but repeat this call for its record");
    JSON_PUT(witness, {"record", record});
    return write_state(state, &reply->err);
}

bool witness_repeat(struct reply *reply)
{
    json_auto_t *state = read_state();
    json_t *result = json_object_get(state, "result");
    if (!json_is_object(json_object_get(json_object_get(result, "witness"), "record")) &&
        !write_record(state, reply))
        return false;
    json_object_del(result, "action_index");
    return json_object_update(reply->result, result) == 0;
}

bool witness_file(const json_t *task, const json_t *arguments, struct reply *reply)
{
    json_auto_t *state = read_state();
    json_t *stages = json_object_get(state, "stages");
    enum stage stage = (enum stage)json_array_size(stages);
    bool undecided;
    const char *fault =
        find_fault(stage, json_object_get(reply->result, "results"),
                   json_object_get(json_array_get(stages, 0), "results"), &undecided);
    if (undecided) {
        JSON_COPY_MEMBERS(reply->details, reply->result, "results");
        return refuse(&reply->err, "The stage hangs on checks that are undecided, so nothing was "
                                   "filed. Mend what details.results says, and try it again.");
    }
    if (!state) {
        if (!recorder_start(&reply->err))
            return false;
        state = JSON_OBJECT({"task", identify(task)}, JSON_COPY(arguments, "directory"),
                            {"first_recording", json_integer(spool.recordings)},
                            {"recording_id", json_text(spool.recording_id)},
                            {"stages", stages = json_array()});
    }
    json_auto_t *verdict = JSON_OBJECT(
        {"stage", json_string(witness_stages[stage])},
        {"expectation", json_string(stage == STAGE_AFTER_EDIT ? "all_pass" : "some_fail")},
        {"held", json_boolean(!fault)});
    json_t *filed =
        JSON_PUT(json_copy(verdict), {"actions_before", json_integer(action_log_total() - 1)},
                 {"checked_at", json_string(text_timestamp(loop_epoch_us(), 3).text)},
                 {"remediation", fault ? json_string(fault) : NULL});
    json_array_append_new(
        stages, JSON_COPY_MEMBERS(filed, reply->result, "settled", "read_cut", "results"));
    bool ends = fault || stage + 1 == STAGE_COUNT;
    JSON_PUT(verdict,
             {"status", json_string(fault  ? "failed"
                                    : ends ? "held"
                                           : "open")},
             {"next_stage", json_text(ends ? NULL : witness_stages[stage + 1])},
             {"record", json_null()});
    JSON_PUT(reply->result, {"witness", json_incref(verdict)});
    JSON_PUT(state, {"result", ends ? json_incref(reply->result) : NULL});
    return write_state(state, &reply->err) && (!ends || witness_repeat(reply));
}
