/* The tool export_build_environment. */
#include "actors/transfer/task/export.h"

#include "actors/runtime/files/changes.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/process/errand.h"
#include "actors/transfer/copy.h"
#include "actors/transfer/host.h"
#include "actors/transfer/remote.h"
#include "actors/transfer/task/operations.h"
#include "proto/text.h"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

/* A bundle keeps its seed, on which its other tasks rest. */
static bool add_seed(const struct export *export, struct error *err)
{
    const struct capture *capture = &export->capture;
    if (capture_is_of_request(capture))
        return capture_seed_bundle(capture, capture_find(capture, "seed"), &export->bundle,
                                   &export->withheld, err);
    json_auto_t *all = JSON_OBJECT({"files", JSON_ARRAY(json_string(""))});
    json_auto_t *fetched = copy_fetch("seeded", all, export->bundle.seed, NULL, err);
    return fetched && bundle_withhold(&export->bundle, &export->withheld, err) &&
           bundle_settle_seed(&export->bundle, NULL, err);
}

static bool add_tasks(struct export *export, const json_t *tasks, json_t *rows, struct error *err)
{
    json_t *given, *earlier;
    EACH_ITEM (given, tasks) {
        json_t *row = shipping_add_task(export, given, err);
        if (json_array_append_new(rows, row) < 0)
            return error_prefix(err, "tasks[%zu]", given_at);
        EACH_ITEM (earlier, rows)
            if (earlier != row &&
                json_equal(json_object_get(earlier, "name"), json_object_get(row, "name")))
                return refuse(err, "tasks[%zu] has the name of tasks[%zu]", given_at, earlier_at);
    }
    return true;
}

/* What no app's paths have goes to the first's: a file's folder, so that its siblings go too. */
static bool declare_paths(const struct export *export, struct error *err)
{
    json_auto_t *first = bundle_read_app(&export->bundle, 0, err), *all = json_array();
    for (size_t i = 0; i < export->bundle.apps.count; i++) {
        json_auto_t *declaration = bundle_read_app(&export->bundle, i, NULL);
        json_array_extend(all, json_object_get(declaration, "paths"));
    }
    json_t *file;
    json_object_update_missing_new(first, JSON_OBJECT({"paths", json_array()}));
    EACH_ITEM (file, export->touched) {
        const char *path = json_string_value(file), *slash = strrchr(path, '/');
        AUTO_FREE char *folder = xstrndup(path, slash ? (size_t)(slash - path) : strlen(path));
        if (!bundle_covers(all, path))
            bundle_cover(json_object_get(first, "paths"), folder);
    }
    return first && bundle_write_app(&export->bundle, 0, first, err);
}

static void describe_task(struct buf *text, const struct new_bundle *bundle, const char *name)
{
    json_auto_t *task = task_file_read(bundle->fd, name, NULL);
    if (!task)
        return;
    buf_format(text, "\n## %s\n\n", name);
    AUTO_FREE char *prompt = xstrdup(json_get_text(task, "prompt", ""));
    for (char *rest = prompt, *line; (line = strsep(&rest, "\r\n"));)
        buf_format(text, "    %s\n", line); /* as a block of code, where no markup holds */
}

static bool add_readme(const struct new_bundle *bundle, const char *environment, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    AUTO_WORDS struct words names = {0};
    buf_format(&text,
               "# %s\n\nA carrel bundle. Each task below is a file in `" TASK_FOLDER
               "/`, with its checks and its solution.\n"
               "Give a task's name as `task` to `start_build_computer`, and grade it with "
               "`check_build_task`.\n"
               "`carrelctl prove .` tests them all.\n",
               environment);
    task_file_list(bundle->fd, &names);
    for (size_t i = 0; i < names.count; i++)
        describe_task(&text, bundle, names.items[i]);
    return file_write(bundle->fd, "README.md", text.data, text.size, 0644, err);
}

/* The helper loads the bundle as a start would, and adds agentenv's files. */
static bool add_agentenv(const struct export *export, const struct host_draft *draft,
                         struct error *err)
{
    json_auto_t *added =
        errand_run(ERRAND_HELPER,
                   JSON_OBJECT({"op", json_string("agentenv")}, {"bundle", json_text(draft->top)},
                               {"directory", json_text(draft->path)}),
                   &remote_cancelled, err);
    json_array_extend(export->limitations, json_object_get(added, "limitations"));
    return added != NULL;
}

static bool describe(const struct export *export, json_t *result, struct error *err)
{
    AUTO_WORDS struct words seeded = {0};
    JSON_PUT(result, {"limitations", json_incref(export->limitations)},
             {"scrubbed_files", json_array()}, {"unscrubbed_files", json_array()},
             {"recompressed_files", json_array()});
    AUTO_FREE char *nothing = host_scratch("nothing");
    bool listed = changes_list(nothing, export->bundle.seed, &seeded, err);
    JSON_PUT(result, {"seed_files", json_integer((json_int_t)seeded.count)});
    return listed && bundle_measure(&export->bundle, result, err);
}

static bool write_all(struct export *export, const json_t *order, json_t *result, struct error *err)
{
    const json_t *arguments = json_object_get(order, "arguments");
    const char *name = json_get_text(arguments, "name", NULL);
    AUTO_DRAFT struct host_draft draft = {.may_be_empty = true};
    if (!capture_open(&export->capture, order, err))
        return false;
    if (!capture_find(&export->capture, "seed"))
        return refuse(err, "the capture has no checkpoint seed. Capture again, and mark it before "
                           "the task is begun");
    if (!host_draft_open(&draft, json_get_text(arguments, "directory", ""), err) ||
        !bundle_begin(&export->bundle, export->capture.folder, draft.top, err) ||
        (name && !bundle_rename(&export->bundle, name, err)))
        return false;
    AUTO_FREE char *environment = words_join(words_list(&export->bundle.apps), "+");
    JSON_PUT(result, {"directory", json_text(draft.path)}, {"environment", json_text(environment)},
             {"tasks", json_array()});
    return withholding_choose(export, arguments, result, err) && add_seed(export, err) &&
           add_tasks(export, json_object_get(arguments, "tasks"), json_object_get(result, "tasks"),
                     err) &&
           withholding_store(export, result, err) && declare_paths(export, err) &&
           add_readme(&export->bundle, environment, err) && add_agentenv(export, &draft, err) &&
           withholding_check(export, err) && describe(export, result, err) &&
           host_draft_commit(&draft, err);
}

bool export_run(const json_t *order, json_t *result, struct error *err)
{
    json_auto_t *limitations = json_array(), *touched = json_array();
    struct export export = {.limitations = limitations, .touched = touched};
    bool written = write_all(&export, order, result, err);
    if (!written)
        withholding_undo(&export);
    words_free(&export.new_secrets);
    words_free(&export.consented);
    capture_close(&export.capture);
    bundle_close(&export.bundle);
    words_free(&export.withheld);
    return written || error_prefix(err, "Nothing was exported");
}
