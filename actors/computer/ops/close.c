/* The teardown, and the proof that nothing is left. It may be run again after a failure. */
#include "actors/computer/driver/connection.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/record/recorder.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/job.h"

#define DEFAULT_TEARDOWN_S 10
#define LIMIT_TEARDOWN_S 240
#define LIMIT_REMOVE_MS 300000

static json_t *read_sandbox(void)
{
    AUTO_FREE char *path = journal_path("sandbox.json");
    return file_read_json(AT_FDCWD, path, NULL);
}

/* Has a new helper remove the sandbox by force. Gives its line, or NULL if it cannot run. */
static json_t *remove_by_force(struct error *err)
{
    AUTO_FREE char *program = places_program("carrel-helper");
    const struct job_spec spec = {
        .child.argv = (const char *[]){program, "remove", journal_folder(), NULL},
        .timeout_ms = LIMIT_REMOVE_MS,
    };
    json_t *line = job_run_for_json(&spec, err);
    connection_redact(line);
    return line;
}

static bool confirm_by_force(struct reply *reply)
{
    struct error err = {.text = "the helper gave no reason"};
    uplink_set_phase("removing what is left of the computer");
    json_auto_t *line = remove_by_force(&err);
    if (json_get_text(line, "teardown", NULL)) {
        JSON_COPY_MEMBERS(reply->result, line, "teardown");
        return true;
    }
    const char *reason = json_get_text(line, "error", err.text);
    JSON_PUT(reply->details, {"cleanup", json_string("incomplete")}, {"resources", json_array()},
             {"diagnostics", JSON_OBJECT({"reason", json_text(reason)})});
    JSON_COPY_MEMBERS(reply->details, line, "resources");
    AUTO_WORDS struct words resources = {0};
    json_to_words(json_object_get(line, "resources"), &resources);
    AUTO_FREE char *left = words_join(words_list(&resources), ", ");
    return error_set(&reply->err, ERROR_CLEANUP_INCOMPLETE,
                     "The teardown could not be confirmed, and this may be left: %s. The id stays "
                     "valid: mend the cause, and close the computer again. The cause: %s",
                     *left ? left : "its sandbox", reason);
}

bool serve_close(UNUSED json_t *arguments, struct reply *reply)
{
    uplink_set_phase("tearing the computer down");
    JSON_PUT(reply->result, {"teardown", json_null()});
    recorder_finish(reply->result);
    connection_close();
    uplink_tell(MSG_RELEASE, NULL);

    json_auto_t *before = read_sandbox();
    int64_t patience_s = json_get_int(before, "teardown_s", DEFAULT_TEARDOWN_S);
    bool confirmed = helper_await_end(MIN(MAX(patience_s, 1), LIMIT_TEARDOWN_S) * 1000);
    JSON_PUT(reply->beside, {"captured_output", helper_describe_output()});

    /* A helper names its sandbox before it makes anything. */
    json_auto_t *sandbox = read_sandbox();
    if (confirmed || !sandbox) {
        const char *provider = json_get_text(sandbox, "provider", "kill");
        JSON_PUT(reply->result,
                 {"teardown", json_text(json_get_text(helper_address(), "provider", provider))});
    } else if (!confirm_by_force(reply)) {
        return false;
    }
    return true;
}
