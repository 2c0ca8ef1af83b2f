/* Grades. The actor waits and looks at the screen; carrel-transfer has the files judged. */
#include "actors/computer/driver/request.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/ops/transfer.h"
#include "actors/computer/task/rest.h"
#include "actors/computer/task/started.h"
#include "actors/computer/task/witness.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "proto/text.h"

#define refuse(err, ...) error_null(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

/* Sets *is_started where it is the start's own. */
static json_t *choose_task(const json_t *given, bool *is_started, struct error *err)
{
    json_auto_t *started = started_task();
    const char *name = json_string_value(given);
    *is_started = started && (!given || text_is(name, json_get_text(started, "name", "")));
    if (*is_started)
        return json_incref(started);
    if (!given)
        return refuse(err, "This computer was started with no task. Give task: the name of one of "
                           "its bundle's, or a whole task.");
    AUTO_FREE char *bundle = journal_path("bundle");
    AUTO_FD int fd = open(bundle, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    json_auto_t *task = name ? task_file_read(fd, name, err) : task_normalise(given, err);
    if (!task || !task_file_check(fd, task, err))
        return name ? NULL : error_prefix_null(err, "task");
    *is_started =
        started && json_equal(json_object_get(task, "checks"), json_object_get(started, "checks"));
    if (task_file_shapes_start(task) && !*is_started)
        return refuse(err,
                      "That task has files or a setup, which this computer did not begin with. "
                      "Name it as the task of a start.");
    /* The same task as an object has no more than REA's members, and keeps the bundle's pace. */
    json_auto_t *kept = name ? NULL : task_file_read(fd, json_get_text(task, "name", ""), NULL);
    if (json_equal(json_object_get(task, "checks"), json_object_get(kept, "checks")))
        json_object_update_missing_new(task, JSON_OBJECT(JSON_COPY(kept, "quiet_ms")));
    return json_incref(task);
}

static bool look(const char *what, json_t *body, json_t *screen, struct reply *reply)
{
    static const char *const doubts[] = {"unresponsive", "incomplete"};
    AUTO_FREE char *path = xformat(CARREL_OP("%s"), what);
    AUTO_RESPONSE struct response response = {0};
    bool seen = request_make("look at the screen",
                             &(struct request_spec){.path = path, .body = body}, &response, reply);
    json_decref(body);
    json_array_extend(json_object_get(screen, what), json_object_get(response.body, what));
    bool in_doubt = json_get_bool(response.body, "truncated");
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        in_doubt |= json_array_size(json_object_get(response.body, doubts[i])) > 0;
    if (in_doubt)
        JSON_PUT(screen, {"truncated", json_true()});
    return seen;
}

/* A list of all elements could be cut short, so each role is asked for by itself. A name is not,
 * since what is expected must not enter the computer. */
static bool read_screen(const json_t *task, json_t *order, struct reply *reply)
{
    AUTO_WORDS struct words roles = {0};
    bool is_wanted = false;
    json_t *check;
    EACH_ITEM (check, json_object_get(task, "checks")) {
        const char *kind = json_get_text(check, "kind", ""),
                   *role = json_get_text(check, "role", "");
        is_wanted |= text_starts(kind, "element_") || text_is(kind, "window_present");
        if (text_starts(kind, "element_") && !words_contain(&roles, role))
            words_add(&roles, role);
    }
    if (!is_wanted)
        return true;
    json_t *screen = JSON_OBJECT({"windows", json_array()}, {"elements", json_array()});
    JSON_PUT(order, {"screen", screen});
    bool seen = look("windows", json_object(), screen, reply);
    for (size_t i = 0; seen && i < roles.count; i++)
        seen = look("elements", JSON_OBJECT({"query", json_text(roles.items[i])}), screen, reply);
    return seen;
}

static bool grade(json_t *task, bool is_started, const json_t *arguments, struct reply *reply)
{
    json_auto_t *graded = task_file_name_graded(task);
    json_auto_t *order = JSON_OBJECT(
        {"task", json_incref(task)}, JSON_COPY(arguments, "answer"),
        {"is_started", json_boolean(is_started)},
        {"is_inline", json_boolean(json_is_object(json_object_get(arguments, "task")))});
    bool settled;
    uplink_set_phase("waiting for the app to rest");
    if (!rest_await(graded, json_get_int(task, "quiet_ms", DEFAULT_QUIET_MS), &settled,
                    &reply->err) ||
        !read_screen(task, order, reply))
        return false;
    uplink_set_phase("grading");
    JSON_PUT(reply->result, {"task", json_or_null(json_member(task, "name"))});
    if (!transfer_run("grade", order, reply))
        return false;
    JSON_PUT(reply->result, {"settled", json_boolean(settled)}, {"read_cut", json_false()},
             {"witness", json_null()});
    return true;
}

bool serve_grade(json_t *arguments, struct reply *reply)
{
    bool is_started;
    json_auto_t *task = choose_task(json_object_get(arguments, "task"), &is_started, &reply->err);
    if (!task)
        return false;
    if (journal->setup_owed)
        return error_set(&reply->err, ERROR_FAILED, SETUP_OWED_TEXT);
    switch (witness_admit(task, arguments, reply)) {
    case WITNESS_NONE:
        return grade(task, is_started, arguments, reply);
    case WITNESS_ADMITTED:
        return grade(task, is_started, arguments, reply) && witness_file(task, arguments, reply);
    case WITNESS_ENDED:
        return witness_repeat(reply);
    default:
        return false;
    }
}
