#include "actors/computer/record/recorder.h"

#include "actors/computer/await.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/record/fetcher.h"
#include "actors/computer/record/spool.h"
#include "actors/computer/task/started.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/job.h"
#include "proto/calls.h"

/* For the last segments, which from a driver that cannot list them are all; and for the archive. */
#define LIMIT_LAST_FETCH_MS 120000
#define LIMIT_PACK_MS 120000

bool recorder_start(struct error *err)
{
    json_auto_t *computer =
        JSON_COPY_MEMBERS(JSON_OBJECT({"computer_id", json_string(journal_computer_id())}),
                          helper_address(), COMPUTER_FACTS);
    json_auto_t *task = started_task();
    JSON_PUT(computer, {"task", json_member(task, "name")}, JSON_COPY(task, "prompt"));
    if (!spool_create(computer, err))
        return error_prefix(err, "CARREL_STATE_DIR must name a folder that can take evidence");
    /* An end that was asked for by a call since cancelled comes first. */
    if (!await_flag(&fetcher_settled, AWAIT_FOREVER, err) || !fetcher_start(err) ||
        !await_flag(&fetcher_settled, AWAIT_FOREVER, err))
        return false;
    return spool.recording_id ||
           error_set(err, ERROR_UNAVAILABLE, "%s",
                     json_get_text(spool.ending, "error", "the recording ended"));
}

void recorder_resume(void)
{
    if (spool_resume() && spool.request_id)
        fetcher_start(NULL);
}

static bool stop(struct error *err)
{
    uplink_set_phase("fetching the recording");
    fetcher_stop();
    if (await_flag(&fetcher_settled, LIMIT_LAST_FETCH_MS, err))
        return true;
    if (err->code == ERROR_TIMEOUT)
        error_fill(err, ERROR_FAILED, "the last segments took over %d ms (LIMIT_LAST_FETCH_MS)",
                   LIMIT_LAST_FETCH_MS);
    return false;
}

bool recorder_is_on(void)
{
    return spool.request_id != NULL;
}

bool recorder_conclude(struct error *err)
{
    if (!recorder_is_on() || stop(err))
        return true;
    if (await_interrupted(err))
        return false;
    fetcher_abandon(err->text);
    return true;
}

bool serve_record(json_t *arguments, struct reply *reply)
{
    if (!(json_get_bool(arguments, "on") ? recorder_start(&reply->err) : stop(&reply->err)))
        return false;
    JSON_PUT(reply->result, {"recording", json_boolean(spool.recording_id)},
             {"segments", json_integer(spool.segments)});
    JSON_COPY_MEMBERS(reply->result, spool.ending, "error");
    return true;
}

/* The line that carrel-evidence prints, or NULL. */
static json_t *seal(struct error *err)
{
    AUTO_FREE char *program = places_program("carrel-evidence");
    const struct job_spec spec = {
        .child.argv = (const char *[]){program, "seal", journal_computer_id(), NULL},
        .timeout_ms = LIMIT_PACK_MS,
    };
    return job_run_for_json(&spec, err);
}

void recorder_finish(json_t *result)
{
    struct error err = {0};
    if (!spool.open && !spool_has_evidence())
        return;
    if (spool.request_id && !stop(&err))
        fetcher_abandon(err.text);
    bool whole = spool_close();
    if (!spool_has_evidence())
        return;

    uplink_set_phase("packing the evidence");
    json_auto_t *summary = seal(&err);
    json_auto_t *problems = json_array();
    JSON_COPY_MEMBERS(result, summary, "evidence");
    if (!whole)
        json_array_append_new(
            problems,
            json_string("the end of the evidence is missing, as its disk would take no more"));
    json_array_extend(problems, json_object_get(summary, "refused"));
    json_array_extend(problems, json_object_get(summary, "errors"));
    if (!json_object_get(summary, "evidence"))
        json_array_append_new(
            problems,
            json_format("no archive was written, but `carrelctl evidence %s FILE` can "
                        "pack the spool later: %s",
                        journal_computer_id(), json_get_text(summary, "error", err.text)));
    if (json_array_size(problems) > 0)
        json_object_set(result, "evidence_problems", problems);
}
