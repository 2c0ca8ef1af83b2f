/* From a demonstration to a bundle. The files are carrel-transfer's work. */
#include "proto/capture.h"
#include "actors/computer/action_log.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/act.h"
#include "actors/computer/ops/apps.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/ops/transfer.h"
#include "actors/computer/task/rest.h"
#include "actors/computer/task/started.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/loop/loop.h"
#include "proto/text.h"

#define LIMIT_CONSENTS 64

#define refuse(reply, ...) error_set(&(reply)->err, ERROR_INVALID_REQUEST, __VA_ARGS__)

static json_t *read_state(void)
{
    AUTO_FREE char *path = journal_path(CAPTURE_STATE);
    return file_read_json(AT_FDCWD, path, NULL);
}

/* Takes the body. Gives the answer as a new object, or NULL. */
static json_t *ask(const char *path, json_t *body, struct reply *reply)
{
    AUTO_RESPONSE struct response response = {0};
    request_make("capture", &(struct request_spec){.path = path, .body = body}, &response, reply);
    json_decref(body);
    return TAKE(response.body);
}

static json_t *list_windows(struct reply *reply)
{
    json_auto_t *answer = ask(CARREL_OP("windows"), json_object(), reply);
    return json_member(answer, "windows");
}

static bool take_checkpoint(const char *name, const char *trigger, struct reply *reply)
{
    json_auto_t *nothing = json_object();
    bool settled;
    json_auto_t *windows =
        rest_await(nothing, 0, &settled, &reply->err) ? list_windows(reply) : NULL;
    json_auto_t *order = JSON_OBJECT({"name", json_text(name)}, {"trigger", json_string(trigger)},
                                     {"index", json_integer(action_log_total() - 1)},
                                     {"windows", json_incref(windows)});
    json_auto_t *taken = windows ? transfer_ask("checkpoint", order, &reply->err) : NULL;
    if (text_is(trigger, "request"))
        JSON_PUT(reply->result, {"checkpoint", json_incref(taken)});
    return taken != NULL;
}

static bool begin_state(json_t *arguments, bool launches, struct error *err)
{
    AUTO_FREE char *folder = journal_path(CAPTURE_FOLDER), *path = journal_path(CAPTURE_STATE);
    AUTO_FREE char *steps = journal_path(CAPTURE_STEPS);
    json_auto_t *state =
        JSON_PUT(json_copy(arguments), {"began_us", json_integer(loop_epoch_us())},
                 {"launched", json_boolean(launches)}, {"checkpoints", json_array()});
    return file_remove_tree(AT_FDCWD, folder, err) &&
           file_make_folders(AT_FDCWD, folder, 0700, err) &&
           file_write(AT_FDCWD, steps, "", 0, 0600, err) &&
           file_write_json(AT_FDCWD, path, state, err);
}

static bool perform(json_t *step, const char *member, struct reply *reply)
{
    json_auto_t *result = act_unlogged(step, reply);
    json_decref(step);
    if (member)
        JSON_PUT(reply->result, {member, json_incref(result)});
    return result != NULL;
}

static bool note_screen(const json_t *frame, struct error *err)
{
    const json_t *display = json_object_get(frame, "display");
    AUTO_FREE char *path = journal_path(CAPTURE_STATE);
    json_auto_t *state = read_state();
    JSON_PUT(state, {"screen", json_format("%dx%d", (int)json_get_int(display, "width", 0),
                                           (int)json_get_int(display, "height", 0))});
    return file_write_json(AT_FDCWD, path, state, err);
}

static json_t *read_entry(void)
{
    AUTO_FREE char *path = journal_path("plan.json");
    json_auto_t *plan = file_read_json(AT_FDCWD, path, NULL);
    return json_or_null(json_member(json_object_get(plan, "source"), "desktop_entry"));
}

bool serve_capture(json_t *arguments, struct reply *reply)
{
    json_auto_t *task = started_task();
    if (journal->capturing)
        return refuse(reply, "A capture is running. End it with stop_build_capture first.");
    if (task_file_shapes_start(task))
        return refuse(reply,
                      "This computer began with the files or the setup of the task %s. "
                      "Capture on one that was started without task.",
                      json_get_text(task, "name", ""));
    json_auto_t *windows = list_windows(reply);
    if (!windows)
        return false;
    json_t *given = json_object_get(arguments, "arguments");
    bool launches = json_array_size(windows) == 0 || json_array_size(given) > 0;
    if (launches && json_array_size(windows) > 0 && journal->from_request)
        return refuse(reply,
                      "The app has a window, \"%.200s\", so it cannot be given arguments. "
                      "Close it first, or leave arguments out.",
                      json_get_text(json_array_get(windows, 0), "title", ""));
    uplink_set_phase("opening the app");
    journal->capturing =
        begin_state(arguments, launches, &reply->err) &&
        take_checkpoint("baseline", "baseline", reply) &&
        (!launches ||
         perform(JSON_OBJECT({"action", json_string("launch")}, {"arguments", json_incref(given)}),
                 NULL, reply)) &&
        perform(JSON_OBJECT({"action", json_string("screenshot")}, {"settle", json_true()}),
                "screenshot", reply) &&
        note_screen(json_object_get(reply->result, "screenshot"), &reply->err);
    JSON_PUT(reply->result, {"desktop_entry", read_entry()}, {"package_lists", json_integer(0)},
             {"package_lists_error", json_null()});
    return journal->capturing;
}

bool serve_mark(json_t *arguments, struct reply *reply)
{
    if (!journal->capturing)
        return refuse(reply, "No capture is running. Begin one with start_build_capture.");
    return take_checkpoint(json_get_text(arguments, "name", ""), "request", reply);
}

static bool quit_apps(struct reply *reply)
{
    json_auto_t *apps = apps_list("capture", reply);
    for (size_t i = 0; i < json_array_size(apps); i++) {
        AUTO_FREE char *path = apps_path(json_array_get(apps, i), "/ext/carrel/quit");
        json_auto_t *answer = ask(path, json_object(), reply);
        if (!answer)
            return false;
    }
    return apps != NULL;
}

/* The app's package is the first that its declaration names. */
static json_t *list_versions(struct reply *reply)
{
    char id[33];
    text_random_hex(id, sizeof(id) - 1);
    json_auto_t *answer =
        ask("/agentenv/ext/computer-exec/run",
            JSON_OBJECT({"request_id", json_string(id)},
                        {"argv", JSON_ARRAY(json_string("dpkg-query"), json_string("-Wf"),
                                            json_string("\n${Package} ${Version}"))}),
            reply);
    return json_member(answer, "stdout");
}

bool serve_stop(UNUSED json_t *arguments, struct reply *reply)
{
    json_auto_t *state = read_state();
    if (json_object_get(state, "result")) {
        journal->capturing = false;
        return json_object_update(reply->result, json_object_get(state, "result")) == 0;
    }
    if (!journal->capturing)
        return refuse(reply, "No capture is running. Begin one with start_build_capture.");
    if (!take_checkpoint("stop", "stop", reply) || !quit_apps(reply) ||
        !take_checkpoint("exit", "exit", reply))
        return false;
    uplink_set_phase("playing the demonstration again, and drafting checks");
    json_auto_t *order = JSON_OBJECT({"versions", list_versions(reply)});
    journal->capturing = !transfer_run("draft", order, reply);
    return !journal->capturing;
}

bool serve_export(json_t *arguments, struct reply *reply)
{
    json_auto_t *state = read_state();
    if (!json_object_get(state, "result"))
        return refuse(reply,
                      journal->capturing
                          ? "The capture is running. End it with stop_build_capture first."
                          : "There is no capture to export. Begin one with start_build_capture.");
    return transfer_run("export", arguments, reply);
}

bool serve_consent(json_t *arguments, struct reply *reply)
{
    AUTO_FREE char *path = journal_path(CONSENTS_FILE);
    json_auto_t *kept = file_exists(AT_FDCWD, path) ? file_read_json(AT_FDCWD, path, &reply->err)
                                                    : JSON_OBJECT({"consents", json_array()});
    json_t *consents = json_object_get(kept, "consents");
    if (json_array_size(consents) >= LIMIT_CONSENTS)
        return error_set(&reply->err, ERROR_RESOURCE, "A computer keeps at most %d consents.",
                         LIMIT_CONSENTS);
    json_auto_t *consent = JSON_PUT(
        json_copy(arguments), {"recorded_at", json_string(text_timestamp(loop_epoch_us(), 3).text)},
        {"source", json_string("relayed")});
    json_array_append(consents, consent);
    JSON_PUT(reply->result, {"consent", json_incref(consent)},
             {"consents", json_integer((json_int_t)json_array_size(consents))});
    return kept && file_write_json(AT_FDCWD, path, kept, &reply->err);
}
