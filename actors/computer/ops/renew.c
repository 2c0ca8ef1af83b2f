#include "actors/computer/ops/renew.h"

#include <stdio.h>

#include "actors/computer/await.h"
#include "actors/computer/helper.h"
#include "actors/computer/helper_request.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/boot.h"
#include "actors/computer/queue.h"
#include "actors/computer/ready.h"
#include "actors/computer/record/recorder.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/http/http_client.h"
#include "actors/runtime/loop/loop.h"
#include "proto/text.h"

enum progress {
    PROGRESS_UNKNOWN,
    PROGRESS_NONE, /* the old sandbox goes on */
    PROGRESS_REPLACED,
    PROGRESS_READY,
};

static enum progress replace_sandbox(json_t *warnings, struct error *err)
{
    uplink_set_phase("replacing the computer");
    json_t *to = text_is(journal->reset_to, "start") ? NULL : json_text(journal->reset_to);
    json_auto_t *answer = helper_request("renew", JSON_OBJECT({"to", to}), err);
    if (!helper_has_done(answer))
        return json_get_bool(answer, "intact") ? PROGRESS_NONE : PROGRESS_UNKNOWN;
    fetch_hang_up(); /* the old driver has been killed, but may not have ended yet */
    json_array_extend(warnings, json_object_get(answer, "warnings"));
    journal->restored = json_get_bool(answer, "restored");
    journal->keep_warm = json_get_bool(answer, "keep_warm");
    journal->holder = HOLDER_NONE;
    journal->setup_owed = false;
    journal->unfinished = UNFINISHED_BOOT;
    return PROGRESS_REPLACED;
}

/* The start's frame is taken again, so that points mean what they meant then. */
static bool boot(json_t *warnings, struct error *err)
{
    AUTO_FREE char *path = journal_path("plan.json");
    json_auto_t *plan = file_read_json(AT_FDCWD, path, err);
    AUTO_RESPONSE struct response shot = {0};
    const struct boot boot = {plan,
                              loop_now_ms() + ready_limit_ms(),
                              journal->restored,
                              journal->keep_warm,
                              journal->record_after_boot,
                              text_is(journal->reset_to, "start") && !boot_is_of_copy(plan)};
    return plan && boot_await(&boot, warnings, &shot, err);
}

static enum progress go_on(json_t *warnings, struct error *err)
{
    enum progress progress = PROGRESS_REPLACED;
    if (journal->unfinished == UNFINISHED_RENEWAL)
        progress = recorder_conclude(err) ? replace_sandbox(warnings, err) : PROGRESS_UNKNOWN;
    if (progress == PROGRESS_NONE && journal->record_after_boot)
        recorder_start(&(struct error){0});
    if (progress == PROGRESS_REPLACED && boot(warnings, err))
        progress = PROGRESS_READY;
    if (progress != PROGRESS_UNKNOWN && (progress != PROGRESS_REPLACED || !await_interrupted(NULL)))
        journal->unfinished = UNFINISHED_NONE;
    return progress;
}

static void give_up(struct error cause)
{
    error_fill_prefix(&cause, "a reset to %s failed",
                      text_is(journal->reset_to, "start") ? "the start" : "a snapshot");
    queue_lose(cause.text);
}

void renew_finish(void)
{
    struct error err;
    json_auto_t *warnings = json_array();
    fetch_hang_up();
    if (journal->setup_owed) /* half a setup cannot be taken up again */
        journal->unfinished = UNFINISHED_RENEWAL;
    enum progress progress = go_on(warnings, &err);
    if (progress == PROGRESS_UNKNOWN || progress == PROGRESS_REPLACED)
        give_up(err);
}

bool renew_computer(const char *to, json_t *result, struct reply *reply)
{
    if (!helper_takes_requests()) {
        reply_set_applied(reply, "no");
        return error_set(&reply->err, ERROR_INVALID_REQUEST,
                         "The %s provider cannot reset a whole computer. Close it and start "
                         "another, or use local or docker.",
                         json_get_text(helper_address(), "provider", "chosen"));
    }
    snprintf(journal->reset_to, sizeof(journal->reset_to), "%s", to);
    journal->record_after_boot = recorder_is_on();
    journal->unfinished = UNFINISHED_RENEWAL;
    json_auto_t *warnings = json_array();
    enum progress progress = go_on(warnings, &reply->err);
    if (progress == PROGRESS_READY) {
        JSON_PUT(result, {"restored", json_boolean(journal->restored)},
                 {"warnings", json_array_size(warnings) ? json_incref(warnings) : NULL});
        return true;
    }
    reply_set_applied(reply, progress == PROGRESS_NONE       ? "no"
                             : progress == PROGRESS_REPLACED ? "yes"
                                                             : "unknown");
    if (progress == PROGRESS_UNKNOWN && !await_interrupted(NULL))
        give_up(reply->err);
    return progress != PROGRESS_NONE && !await_interrupted(&reply->err) &&
           error_prefix(&reply->err, "The reset was done, but the computer is not ready");
}
