/* The tools that make, grade and prove tasks. */
#include "proto/ops/tasks.h"

#include "proto/app/task_check.h"
#include "proto/ops/op.h"
#include "proto/text.h"

#define LIMIT_PROOF_RUNS 100
#define LIMIT_EXPORTED_TASKS 8
#define LIMIT_CAPTURE_PATHS 16
#define LIMIT_CAPTURE_ARGUMENTS 32
#define LIMIT_ARGUMENT_CHARACTERS 4096
#define LIMIT_ANSWER_CHARACTERS 65536

static bool is_checkpoint(const char *name)
{
    return task_is_name(name) || text_is(name, "smoke");
}

static bool is_new_checkpoint(const char *name)
{
    return is_checkpoint(name) && !text_matches(name, "^(baseline|stop|time-limit|exit)$");
}

#define NAME_FORM "at most 63 lower-case letters, digits and inner \"-\""
#define HOME_PATHS BETWEEN(0, LIMIT_CAPTURE_PATHS), ITEM(HOME_FILE)
#define NEW_FOLDER "A host folder that is new or empty, limited as in copy_build_computer_files."
#define TASK_EXAMPLE                                                                               \
    "{\"name\": \"add-milk\", \"prompt\": \"Add milk to the list.\", \"checks\": [{\"kind\": "     \
    "\"lines_present\", \"file\": \"list.txt\", \"lines\": [\"milk\"]}, {\"kind\": "               \
    "\"rest_unchanged\"}]}"
#define FOR_AGENTS(name)                                                                           \
    SERVED(SCOPE_QUEUED, CALLER_AGENT, ABILITY_TASKS, .logged_as = (name), .route = "carrel/" name)

const struct op op_capture = {
    "start_build_capture",
    "Start Build Capture",
    "Begins to make a task from a demonstration, and opens the app. Put the task's files in place "
    "first. Then mark the checkpoint seed, do the task with the mouse and keyboard, save, mark "
    "end, and call stop_build_capture.",
    ON_COMPUTER(
        MEMBERS({"arguments", FIELD_LIST, "For the app, such as a file to open.",
                 BETWEEN(0, LIMIT_CAPTURE_ARGUMENTS),
                 ITEM(FIELD_TEXT, BETWEEN(0, LIMIT_ARGUMENT_CHARACTERS))},
                {"state_paths", FIELD_LIST,
                 "Paths in the home that hold the app's state, not documents.", HOME_PATHS})),
    FIELDS({"desktop_entry", FIELD_TEXT, "The app's, or null."},
           {"package_lists", FIELD_INT, "Always 0, since no apt list is needed."},
           {"package_lists_error", FIELD_TEXT, "Always null."},
           {"screenshot", FIELD_OBJECT, "The frame, once the app is open."}),
    FOR_AGENTS("capture"),
};

const struct op op_mark = {
    "mark_build_checkpoint",
    "Mark Build Checkpoint",
    "Keeps the home's files under a name: seed before the task, end once it is done and saved. "
    "end-TASK ends a further task, and near-TASK is a near miss that its checks must fail.",
    ON_COMPUTER(
        MEMBERS({"name", FIELD_TEXT, "One that this capture has not used.", .required = true,
                 FORM(is_new_checkpoint, "a name such as \"seed\": " NAME_FORM
                                         ", and not baseline, stop, time-limit or exit")})),
    FIELDS({"checkpoint", FIELD_OBJECT,
            "name, trigger, at_ms, entries, changes (since the last one), retained_files, "
            "retained_bytes, the first 10 changed_files, and more_changed_files."}),
    FOR_AGENTS("mark"),
};

const struct op op_stop = {
    "stop_build_capture",
    "Stop Build Capture",
    "Closes the app, and returns a draft: what changed from seed to end, and a task with checks "
    "for it. Give that task a name and a prompt, and pass it to export_build_environment.",
    ON_COMPUTER(.members = NO_FIELDS),
    FIELDS({"end_reason", FIELD_TEXT, "stop_requested, or application_exited."},
           {"checkpoints", FIELD_LIST, "Each one's name, trigger, changes and retained_files."},
           {"package", FIELD_OBJECT, "The app's kind, name, version and sources."},
           {"limitations", FIELD_LIST, "What the capture could not keep."},
           {"draft", FIELD_OBJECT, "Its files, task, guards and notes; or null."},
           {"draft_refusal", FIELD_TEXT, "Why there is none."},
           {"later_drafts", FIELD_LIST, "For each end-TASK: end_checkpoint, and its draft."}),
    FOR_AGENTS("stop"),
};

const struct op op_export = {
    "export_build_environment",
    "Export Build Environment",
    "Writes a stopped capture as a bundle: the app, its seed, and each task with the captured "
    "actions as its solution. It is refused unless each task's checks pass at its end, and fail "
    "on the seed. Test the bundle with prove_build_task. Example tasks: [{\"task\": " TASK_EXAMPLE
    "}]",
    ON_COMPUTER(MEMBERS(
        {"tasks", FIELD_LIST, "The tasks.", .required = true, BETWEEN(1, LIMIT_EXPORTED_TASKS),
         ITEM(FIELD_OBJECT,
              MEMBERS({"task", FIELD_OBJECT, "Its name, prompt and checks.", .required = true},
                      {"end_checkpoint", FIELD_TEXT, "Default end.", .fallback = "\"end\"",
                       FORM(is_checkpoint, "a checkpoint's name")}))},
        {"directory", FIELD_TEXT, NEW_FOLDER, .required = true, AT_LEAST(1), .on_host = true},
        {"name", FIELD_TEXT, "Of the app in the bundle.", FORM(is_checkpoint, NAME_FORM)},
        {"withhold", FIELD_LIST, "Paths in the home to leave out of the seed.", HOME_PATHS},
        {"seed_sign_in", FIELD_BOOL,
         "Seed the files that a sign-in changed. It needs record_build_consent."})),
    FIELDS({"directory", FIELD_TEXT, "In full."}, {"environment", FIELD_TEXT, "Its apps' names."},
           {"files", FIELD_INT, "How many the bundle has."}, {"bytes", FIELD_INT, "Their size."},
           {"tasks", FIELD_LIST,
            "Each one's name, checks (a count), end_checkpoint, failing_on_seed, near_checkpoint, "
            "failing_on_near, quiet_ms and solution_steps."},
           {"seed_files", FIELD_INT, "How many the seed has."},
           {"limitations", FIELD_LIST, "What the bundle lacks."},
           {"withheld_files", FIELD_LIST,
            "Each that was left out of the seed: its file; and, if it is now a secret, its "
            "variable and handle."},
           {"scrubbed_files", FIELD_LIST, "Always empty: all computers have one home and name."},
           {"unscrubbed_files", FIELD_LIST, "Likewise."},
           {"recompressed_files", FIELD_LIST, "Likewise."},
           {"consented_files", FIELD_LIST, "Those of a sign-in that were seeded."}),
    FOR_AGENTS("export"),
};

const struct op op_consent = {
    "record_build_consent",
    "Record Build Consent",
    "Notes, for an export, that a person has agreed to an app's licence, or to have their sign-in "
    "put in the seed. Call it only once they have said so.",
    ON_COMPUTER(MEMBERS(
        {"kind", FIELD_TEXT, "What they agreed to.", .required = true,
         CHOICES("licence", "seed_sign_in")},
        {"subject", FIELD_TEXT, "The licence or the account.", .required = true, BETWEEN(1, 500)},
        {"url", FIELD_TEXT, "Where its terms are.", FORM_URL},
        {"words", FIELD_TEXT, "What they said, exactly.", .required = true, BETWEEN(1, 2000)})),
    FIELDS({"consent", FIELD_OBJECT, "The arguments, with recorded_at, and the source relayed."},
           {"consents", FIELD_INT, "How many the computer has."}),
    SERVED(SCOPE_QUEUED, CALLER_AGENT, .logged_as = "consent", .route = "carrel/consent"),
};

const char *const witness_stages[] = {"seed", "after_edit", "near_miss", "after_reset", NULL};

const struct op op_grade = {
    "check_build_task",
    "Check Build Task",
    "Grades a computer, once its app and files are at rest. reward is 1 if every check passes, "
    "and a check that fails says what it found. With no task, it grades the one that the start "
    "named.",
    ON_COMPUTER(MEMBERS(
        {"task", FIELD_OBJECT, "The name of one of the bundle's tasks; or a whole task, as JSON.",
         .or_text = true},
        {"answer", FIELD_TEXT, "The agent's final answer, for a task that asks a question.",
         BETWEEN(0, LIMIT_ANSWER_CHARACTERS)},
        {"stage", FIELD_TEXT,
         "Files a step of a recorded witness, in this order, on a fresh computer of the bundle.",
         .choices = witness_stages},
        {"directory", FIELD_TEXT,
         "With the stage seed: a new host folder for the witness's record.", AT_LEAST(1),
         .on_host = true})),
    FIELDS({"task", FIELD_TEXT, "Its name."}, {"reward", FIELD_INT, "1 or 0."},
           {"score", FIELD_NUMBER, "The share of checks that passed."},
           {"passed", FIELD_INT, "How many did."}, {"failed", FIELD_INT, "How many did not."},
           {"results", FIELD_LIST, "Each check's id, passed and description, and if so undecided."},
           {"settled", FIELD_BOOL, "False if the files were still changing when they were read."},
           {"read_cut", FIELD_BOOL, "Always false: all files are of one moment."},
           {"witness", FIELD_OBJECT,
            "With stage: that, expectation, held, status, next_stage and record. Else null."}),
    FOR_AGENTS("check"),
};

const struct op op_prove = {
    "prove_build_task",
    "Prove Build Task",
    "Tests a bundle's tasks on computers of its own. It replays each solution, and tries wrong "
    "outcomes. A verdict is proved, flaky, unsolved, or leaky: then survivors has each wrong "
    "outcome that passed, with a check that would catch it. It can take minutes.",
    {.type = FIELD_OBJECT,
     .common = op_any_call,
     MEMBERS({"bundle", FIELD_TEXT, "Its folder or archive, on the host.", .required = true,
              AT_LEAST(1), .on_host = true},
             {"task", FIELD_TEXT, "One task's name. Default: all.", BETWEEN(1, 255)},
             {"settings", SECRET_SETTINGS},
             {"runs", FIELD_INT, "How often to replay the solution. Default 3.",
              BETWEEN(1, LIMIT_PROOF_RUNS), .fallback = "3"})},
    FIELDS({"tasks", FIELD_LIST,
            "Each one's name, verdict, solved, runs, mutants, survivors, variants, witness and "
            "notes."}),
    SERVED(SCOPE_FLEET, CALLER_AGENT),
};
