#include "actors/helper/agentenv/export.h"

#include "actors/helper/agentenv/render.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/files/walk.h"
#include "proto/text.h"

#define VERIFIER_SETTINGS "SETTINGS: dict[str, Any] = {}"

static bool write_text(const char *top, const char *path, const char *text, struct error *err)
{
    AUTO_FREE char *full = xformat("%s/%s", top, path);
    return walk_make_parents(top, path, err) &&
           file_write(AT_FDCWD, full, text, strlen(text), 0644, err);
}

static json_t *make_step(const char *id, const char *type, json_t *members)
{
    json_t *step = JSON_OBJECT({"id", json_string(id)}, {"type", json_string(type)});
    json_object_update_new(step, members);
    return step;
}

#define AFTER(...)                                                                                 \
    {                                                                                              \
        "depends_on", json_from_words((const char *const[]){__VA_ARGS__, NULL})                    \
    }

static json_t *make_steps(const char *app, const char *name, const json_t *task)
{
    json_auto_t *env = json_text(app), *envs = JSON_ARRAY(json_text(app));
    return JSON_ARRAY(
        make_step("env", "deploy_env", JSON_OBJECT({"env_id", json_incref(env)})),
        make_step("agent", "deploy_agent", JSON_OBJECT({"env_ids", json_incref(envs)})),
        make_step("skills", "add_skills", JSON_OBJECT({"env_ids", json_incref(envs)})),
        make_step("record", "start_computer_recording",
                  JSON_OBJECT({"env_id", json_incref(env)}, {"name", json_string("agent")},
                              AFTER("env"))),
        make_step("task", "prompt_agent",
                  JSON_OBJECT(AFTER("skills", "record"), JSON_COPY(task, "prompt"))),
        make_step("check", "env_outcome_verifier",
                  JSON_OBJECT({"env_id", json_incref(env)},
                              {"file_artifact_id", json_format("%s-check", name)},
                              {"verifier_id", json_text(name)}, AFTER("task"))),
        make_step("end", "end_computer_recording",
                  JSON_OBJECT({"name", json_string("agent")}, AFTER("task"))));
}

/* JSON's strings and whole numbers are Python's too. */
static bool write_verifier(const char *app, const json_t *task, const json_t *order,
                           struct error *err)
{
    AUTO_FREE char *source = places_program("agentenv/verify.py");
    AUTO_BUF struct buf text = {0};
    if (!file_read(AT_FDCWD, source, MIB, &text, err))
        return false;
    const char *place = strstr(buf_text(&text), VERIFIER_SETTINGS);
    if (!place)
        return error_set(err, ERROR_FAILED, "%s is damaged; install carrel again", source);
    json_auto_t *settings =
        JSON_OBJECT({"app", json_text(app)}, {"task", json_member(task, "name")},
                    {"quiet_ms", json_integer(json_get_int(task, "quiet_ms", DEFAULT_QUIET_MS))},
                    {"exported_to", json_member(order, "directory")});
    AUTO_FREE char *shown = json_show(settings);
    AUTO_FREE char *verifier =
        xformat("%.*sSETTINGS: dict[str, Any] = %s%s", (int)(place - text.data), text.data, shown,
                place + strlen(VERIFIER_SETTINGS));
    AUTO_FREE char *path = xformat("artifacts/%s-check/verify.py", json_get_text(task, "name", ""));
    return write_text(json_get_text(order, "bundle", ""), path, verifier, err);
}

static bool is_under(const char *file, const json_t *paths)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (text_is(path, ".") || path_within(file, path))
            return true;
    }
    return false;
}

/* agentenv starts every task from the seed, and its verifier is given only the app's files. */
static const char *find_obstacle(const json_t *task, const json_t *paths)
{
    if (json_object_get(task, "fault"))
        return "it is not valid";
    if (task_file_shapes_start(task))
        return "it has files or a setup of its own";
    const json_t *checks = json_object_get(task, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        if (task_check_needs_computer(check) ||
            text_is(json_get_text(check, "kind", ""), "answer_equals"))
            return "one of its checks needs more than the files";
        if (task_check_file(check) && !is_under(task_check_file(check), paths))
            return "it checks a file outside the app's paths";
    }
    return NULL;
}

static bool write_tasks(const struct app *app, const json_t *tasks, const json_t *order,
                        json_t *limitations, struct error *err)
{
    const char *top = json_get_text(order, "bundle", ""), *name;
    json_auto_t *names = json_array();
    const json_t *task;
    json_object_foreach ((json_t *)tasks, name, task) {
        const char *obstacle = find_obstacle(task, json_object_get(app->declaration, "paths"));
        if (obstacle) {
            json_array_append_new(
                limitations, json_format("Only carrel can run the task %s: %s.", name, obstacle));
            continue;
        }
        AUTO_FREE char *path = xformat("%s/tasks/%s.json", top, name);
        json_auto_t *steps = make_steps(app->name, name, task);
        json_array_append_new(names, json_text(name));
        if (!file_write_document(AT_FDCWD, path, steps, err) ||
            !write_verifier(app->name, task, order, err))
            return false;
    }
    AUTO_FREE char *listed = json_show(names), *text = xformat("tasks = %s\n", listed);
    AUTO_FREE char *path = xformat("evals/%s.toml", app->name);
    return write_text(top, path, text, err);
}

static json_t *list_unrendered(const json_t *declaration)
{
    static const char *const members[] = {"secret_files", "tools", "root"};
    json_t *limitations = json_array();
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const json_t *member = json_object_get(declaration, members[i]);
        if (json_is_true(member) || json_array_size(member) > 0)
            json_array_append_new(
                limitations, json_format("On agentenv the app starts without its %s.", members[i]));
    }
    return limitations;
}

json_t *export_for_agentenv(const struct bundle *bundle, const json_t *tasks, const json_t *order,
                            struct error *err)
{
    if (!render_can_export(bundle))
        return JSON_OBJECT(
            {"limitations", JSON_ARRAY(json_string("Only carrel can run this bundle: agentenv's "
                                                   "files are written for one app with no "
                                                   "scripts, services, downloads or variables."))});
    const struct app *app = &bundle->apps[0];
    const char *top = json_get_text(order, "bundle", "");
    AUTO_FREE char *rendered = xformat("%s/rendered", bundle->folder);
    AUTO_FREE char *app_folder = xformat("%s/envs/%s", top, app->name);
    AUTO_FREE char *skill = xformat("---\ndescription: Use %s on a Linux desktop.\n---\n\n"
                                    "The app is open, and its files are in the home folder. Only "
                                    "what is saved counts.\n",
                                    app->name);
    json_auto_t *limitations = list_unrendered(app->declaration);
    bool written = render_export(bundle, rendered, err) &&
                   tree_writer_copy(rendered, app_folder, err) &&
                   write_text(app_folder, "SKILL.md", skill, err) &&
                   write_tasks(app, tasks, order, limitations, err);
    return written ? JSON_OBJECT({"limitations", json_incref(limitations)}) : NULL;
}
