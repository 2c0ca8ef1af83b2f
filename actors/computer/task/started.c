#include "actors/computer/task/started.h"

#include "actors/computer/await.h"
#include "actors/computer/hold.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/act.h"
#include "actors/computer/ops/transfer.h"
#include "actors/computer/secrets.h"
#include "actors/computer/task/rest.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "proto/capture.h"

json_t *started_task(void)
{
    AUTO_FREE char *path = journal_path(STARTED_TASK);
    return file_read_json(AT_FDCWD, path, NULL);
}

bool started_has_setup(void)
{
    json_auto_t *task = started_task();
    return json_array_size(json_object_get(task, "setup")) > 0;
}

/* Its points are the screen's, whatever the agent's latest picture was. */
static bool play(const json_t *given, struct error *err)
{
    const char *handle = json_get_text(given, "secret", NULL);
    if (handle && !secrets_include(handle)) /* or any bundle could take any secret */
        return error_set(err, ERROR_INVALID_REQUEST,
                         "it types the secret %s. To allow that, give the handle under any "
                         "variable in source.settings.",
                         handle);
    json_auto_t *step = json_deep_copy(given);
    if (json_object_get(step, "x") || json_object_get(step, "path"))
        json_object_update_missing_new(step, JSON_OBJECT({"frame_id", json_string("screen")}));
    struct reply unheard;
    reply_init(&unheard, &op_act, &(struct msg){0});
    json_auto_t *result = act_unlogged(step, &unheard);
    *err = unheard.err;
    reply_free(&unheard);
    return result != NULL;
}

bool started_set_up(struct error *err)
{
    json_auto_t *task = started_task();
    const json_t *steps = json_object_get(task, "setup");
    if (json_array_size(steps) == 0)
        return true;
    journal->setup_owed = true;
    /* An app may have its window before it takes input. */
    json_auto_t *settling =
        JSON_OBJECT({"action", json_string("wait")}, {"ms", json_integer(0)},
                    {"settle", json_true()}, {"settle_ms", json_integer(REPLAY_SETTLE_MS)});
    if (!play(settling, err))
        return false;
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (!play(json_array_get(steps, i), err))
            return !await_interrupted(err) && error_prefix(err, "the task's setup[%zu] failed", i);
    hold_release();
    /* What the setup saved is no work of the agent's, so a grade compares with that. */
    AUTO_FREE char *seed = journal_path(STARTED_TASK_SEED);
    json_auto_t *graded = task_file_name_graded(task);
    bool settled;
    if (!rest_await(graded, 0, &settled, err))
        return false;
    json_auto_t *kept =
        file_exists(AT_FDCWD, seed) ? json_true() : transfer_ask("set_up", graded, err);
    journal->setup_owed = !kept;
    return kept != NULL;
}
