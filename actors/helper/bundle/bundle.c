#include "actors/helper/bundle/bundle.h"

#include "actors/helper/bundle/import.h"
#include "actors/helper/bundle/request.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

bool bundle_load(struct bundle *bundle, const json_t *start, const char *run_folder,
                 struct error *err)
{
    *bundle = (struct bundle){.folder = xformat("%s/bundle", run_folder),
                              .start = start,
                              .task_name = json_get_text(start, "task", NULL)};
    const json_t *source = json_object_get(start, "source");
    const char *kind = json_get_text(source, "kind", NULL);
    const char *path = json_get_text(source, "path", NULL);
    if (text_is(kind, "request") && bundle->task_name)
        return error_set(
            err, ERROR_INVALID_REQUEST,
            "A request has no tasks. Leave task out, or start the bundle that has it.");
    if (text_is(kind, "request"))
        return request_render(bundle, source, err);
    if (text_is(kind, "bundle") && path)
        return import_bundle(bundle, path, run_folder, err);
    return error_set(err, ERROR_INVALID_REQUEST,
                     "source.kind must be \"request\", or \"bundle\" with a path.");
}

struct app *bundle_add(struct bundle *bundle, const char *name, json_t *declaration,
                       struct error *err)
{
    struct app *app = &bundle->apps[bundle->count++];
    *app = (struct app){.name = xstrdup(name),
                        .folder = xformat("%s/envs/%s", bundle->folder, name),
                        .declaration = declaration,
                        .seed_fd = -1};
    return file_make_folders(AT_FDCWD, app->folder, 0755, err) ? app : NULL;
}

static bool write_document(const char *folder, const char *name, const json_t *value,
                           struct error *err)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    return file_write_document(AT_FDCWD, path, value, err);
}

bool bundle_settle(struct bundle *bundle, const char *base, struct error *err)
{
    json_auto_t *task = json_array();
    for (size_t i = 0; i < bundle->count; i++) {
        const struct app *app = &bundle->apps[i];
        JSON_PUT(app->declaration, {"base", json_string(base)});
        json_array_append_new(task,
                              JSON_OBJECT({"id", json_text(bundle->count > 1 ? app->name : "env")},
                                          {"type", json_string("deploy_env")},
                                          {"env_id", json_text(app->name)}));
        if (!write_document(app->folder, BUNDLE_DECLARATION, app->declaration, err))
            return false;
    }
    AUTO_FREE char *tasks = xformat("%s/tasks", bundle->folder);
    return file_make_folders(AT_FDCWD, tasks, 0755, err) &&
           write_document(bundle->folder, BUNDLE_TASK, task, err);
}

static void free_app(struct app *app)
{
    free(app->name);
    free(app->folder);
    json_decref(app->declaration);
    fd_close(&app->seed_fd);
}

void bundle_free(struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->count; i++)
        free_app(&bundle->apps[i]);
    if (bundle->overlay.name)
        free_app(&bundle->overlay);
    if (bundle->secrets.name)
        free_app(&bundle->secrets);
    json_decref(bundle->settings);
    json_decref(bundle->task);
    words_free(&bundle->ignored_steps);
    words_free(&bundle->task_names);
    words_free(&bundle->task_paths);
    buf_free(&bundle->task_stamps);
    free(bundle->folder);
    free(bundle->foreign_path);
    words_free(&bundle->warnings);
    free(bundle->translation);
    words_free(&bundle->task_faults);
    *bundle = (struct bundle){0};
}

const struct app *bundle_seed(const struct bundle *bundle, size_t index)
{
    if (index < bundle->count)
        return &bundle->apps[index];
    const struct app *const more[] = {&bundle->overlay, &bundle->secrets};
    for (size_t i = 0; i < COUNT_OF(more); i++)
        if (more[i]->name && index-- == bundle->count)
            return more[i];
    return NULL;
}
