/* From a plan to a drawn desktop. Each step may be run again by a new actor. */
#include "proto/ops/start.h"
#include "actors/computer/await.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/helper.h"
#include "actors/computer/helper_request.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/boot.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/ready.h"
#include "actors/computer/record/trajectory.h"
#include "actors/computer/secrets.h"
#include "actors/computer/task/started.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/loop/loop.h"
#include "proto/calls.h"
#include "proto/text.h"

static json_t *make_plan(const json_t *arguments, const json_t *context)
{
    json_t *plan = JSON_OBJECT({"computer_id", json_string(journal_computer_id())});
    JSON_COPY_MEMBERS(plan, arguments, "source", "provider", "base", "network", "timezone",
                      "locale", "screenshot", "warm", "spare", "forkable", "task", "ports", "root");
    JSON_COPY_MEMBERS(plan, context, "shelf", "owner");
    struct screen screen;
    if (screen_parse(json_get_text(arguments, "screen", NULL), &screen))
        JSON_PUT(plan, {"screen", JSON_OBJECT({"width", json_integer(screen.width)},
                                              {"height", json_integer(screen.height)})});
    return plan;
}

/* A spare is only brought up. The start that claims it does the rest. */
static bool make_usable(json_t *arguments, json_t *warnings, struct reply *reply)
{
    struct error *err = &reply->err;
    json_t *options = json_object_get(arguments, "screenshot");
    const struct boot boot = {arguments,
                              loop_now_ms() + ready_limit_ms(),
                              json_get_bool(helper_address(), "restored"),
                              json_get_bool(helper_address(), "keep_warm"),
                              json_get_bool(arguments, "record"),
                              !boot_is_of_copy(arguments)};
    AUTO_RESPONSE struct response shot = {0};
    uplink_set_phase("waiting for the computer's driver");
    if (!connection_greet(ready_limit_ms(), err))
        return error_set(err, ERROR_FAILED, "its driver failed: %s", err->text);
    if (json_get_bool(reply->context, "ahead"))
        return true;
    if (journal->setup_owed)
        return error_set(err, ERROR_FAILED,
                         "its actor was replaced in the middle of the task's setup.");
    json_auto_t *claim = journal->started_ahead ? helper_request("claim", NULL, err) : NULL;
    if ((journal->started_ahead && !helper_has_done(claim)) ||
        !request_needs(fields_need(op_start.arguments.members, arguments), false, reply) ||
        !boot_await(&boot, warnings, &shot, err))
        return false;
    /* A refused screenshot costs the image, not the computer. The driver's text says why. */
    json_auto_t *frame = request_deliver(&shot, options, reply);
    json_object_set(reply->result, "screenshot",
                    json_get_bool(shot.body, "isError") ? json_null() : frame);
    trajectory_note_start(reply);
    return true;
}

bool serve_start(json_t *arguments, struct reply *reply)
{
    static const char *const facts[] = {COMPUTER_FACTS};
    journal->started_ahead |= json_get_bool(reply->context, "ahead");
    uplink_set_phase("deploying the computer");
    json_auto_t *plan = make_plan(arguments, reply->context);
    const json_t *address = helper_bring_up(plan, &reply->err);
    secrets_recall();
    if (!address)
        return false;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        JSON_PUT(reply->result, {facts[i], json_text(json_get_text(address, facts[i], NULL))});
    journal->from_request =
        json_get_bool(address, "from_request") ||
        text_is(json_get_text(json_object_get(arguments, "source"), "kind", ""), "request");
    json_auto_t *warnings = json_array();
    json_array_extend(warnings, json_object_get(address, "warnings"));
    if (make_usable(arguments, warnings, reply)) {
        json_auto_t *task = started_task();
        JSON_PUT(reply->result, {"restored", json_boolean(json_get_bool(address, "restored"))},
                 JSON_COPY(address, "ports"), {"task", json_member(task, "name")},
                 JSON_COPY(task, "prompt"),
                 {"warnings", json_array_size(warnings) ? json_incref(warnings) : NULL});
        return true;
    }
    JSON_PUT(reply->details, {"provider_id", json_text(json_get_text(address, "provider", NULL))});
    return !await_interrupted(&reply->err) &&
           error_prefix(&reply->err, "The computer came up but carrel could not use it");
}
