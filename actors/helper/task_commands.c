#include "actors/helper/task_commands.h"

#include <unistd.h>

#include "actors/helper/agentenv/export.h"
#include "actors/helper/scratch_plan.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/process/errand.h"

static json_t *order, *answer;

json_t *task_commands_describe(const struct plan *plan)
{
    json_t *tasks = json_object();
    AUTO_FD int fd = open(plan->bundle.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < plan->bundle.task_names.count; i++) {
        struct error err;
        json_auto_t *name = json_text(plan->bundle.task_names.items[i]);
        json_t *task = task_file_read(fd, plan->bundle.task_names.items[i], &err);
        JSON_PUT(tasks, {json_string_value(name),
                         task ? task : JSON_OBJECT({"fault", json_text(err.text)})});
    }
    return tasks;
}

bool task_commands_check(const struct plan *plan, struct error *err)
{
    json_auto_t *tasks = task_commands_describe(plan);
    AUTO_WORDS struct words faults = {0};
    const char *name;
    const json_t *task;
    json_object_foreach (tasks, name, task)
        words_add(&faults, json_get_text(task, "fault", NULL));
    const struct words *told = plan->bundle.task_faults.count ? &plan->bundle.task_faults : &faults;
    AUTO_FREE char *all = words_join(words_list(told), " ");
    return told->count == 0 || error_set(err, ERROR_INVALID_REQUEST, "%s", all);
}

static bool list(const struct plan *plan, UNUSED const struct invocation *invocation,
                 struct error *err)
{
    const json_t *task = plan->bundle.task;
    if (plan->bundle.task_names.count == 0)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "The bundle has no task. A task is a file " TASK_FOLDER
                         "/NAME.json, which export_build_environment writes.");
    answer =
        JSON_OBJECT({"tasks", task ? JSON_OBJECT({plan->bundle.task_name, json_deep_copy(task)})
                                   : task_commands_describe(plan)});
    return true;
}

static bool lay_seed(const struct app *app, const char *folder, struct error *err)
{
    AUTO_BUF struct buf listing = {0}, chunk = {0};
    AUTO_TREE_WRITER struct tree_writer writer = {folder, &listing, .replaces = true};
    size_t size = app->seed_listing_bytes;
    if (lseek(app->seed_fd, 0, SEEK_SET) < 0 ||
        fd_read_some(app->seed_fd, &listing, size) != (ssize_t)size)
        return error_errno(err, "read the seed");
    for (; fd_read_some(app->seed_fd, &chunk, LIMIT_CHUNK_BYTES) > 0; buf_truncate(&chunk, 0))
        if (!tree_writer_write(&writer, chunk.data, chunk.size, err))
            return false;
    return tree_writer_finish(&writer, err);
}

static bool grade(const struct plan *plan, UNUSED const struct invocation *invocation,
                  struct error *err)
{
    const json_t *checks = json_object_get(plan->bundle.task, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (task_check_needs_computer(json_array_get(checks, i)))
            return error_set(
                err, ERROR_UNAVAILABLE,
                "The check %s needs a computer. Grade this task with check_build_task.",
                json_get_text(json_array_get(checks, i), "id", ""));
    AUTO_FREE char *seed = xformat("%s/seed", plan->folder);
    AUTO_FREE char *home = places_expand(json_get_text(order, "home", ""));
    if (!file_make_folders(AT_FDCWD, seed, 0700, err))
        return false;
    const struct app *app;
    for (size_t i = 0; (app = bundle_seed(&plan->bundle, i)); i++)
        if (app->seed_fd >= 0 && !lay_seed(app, seed, err))
            return false;
    answer = errand_run(
        ERRAND_JUDGE,
        JSON_OBJECT({"op", json_string("grade")}, {"task", json_incref(plan->bundle.task)},
                    {"home", json_text(home)}, {"seed", json_text(seed)},
                    {"bundle", json_text(plan->bundle.folder)}, JSON_COPY(order, "answer")),
        NULL, err);
    return JSON_PUT(answer, {"task", answer ? json_text(plan->bundle.task_name) : NULL}) != NULL;
}

static bool add_agentenv(const struct plan *plan, UNUSED const struct invocation *invocation,
                         struct error *err)
{
    json_auto_t *tasks = task_commands_describe(plan);
    answer = export_for_agentenv(&plan->bundle, tasks, order, err);
    return answer != NULL;
}

int command_errand(const struct invocation *invocation)
{
    static const struct {
        const char *name;
        plan_fn *run;
    } operations[] = {{"tasks", list}, {"grade", grade}, {"agentenv", add_agentenv}};
    struct error err = {.text = "it needs an order on stdin; carrel runs it"};
    order = errand_take_order();
    json_auto_t *given =
        JSON_PUT(plan_to_read(json_get_text(order, "bundle", "")), JSON_COPY(order, "task"));
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (strcmp(json_get_text(order, "op", ""), operations[i].name) == 0)
            with_plan(given, operations[i].run, invocation, &err);
    return errand_answer(answer, &err);
}
