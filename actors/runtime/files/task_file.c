#include "actors/runtime/files/task_file.h"

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree.h"
#include "proto/path.h"
#include "proto/text.h"

#define ENDING ".json"
#define MOST_NAMED_TASKS 20

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

void task_file_list(int bundle_fd, struct words *names)
{
    AUTO_WORDS struct words files = {0};
    AUTO_FD int fd = tree_open(bundle_fd, TASK_FOLDER, O_RDONLY | O_DIRECTORY, NULL);
    file_list(fd, ".", &files, NULL);
    for (size_t i = 0; i < files.count; i++)
        if (text_ends(files.items[i], ENDING) && *files.items[i] != '.')
            words_format(names, "%.*s", (int)(strlen(files.items[i]) - strlen(ENDING)),
                         files.items[i]);
}

static bool check_named(int bundle_fd, const char *path, bool is_folder, struct error *err)
{
    if (path_within(path, "envs"))
        return refuse(
            err,
            "%s lies under envs/, which is installed in every computer. Move it to " TASK_FOLDER
            "/.",
            path);
    if (text_is(path, TASK_FOLDER))
        return refuse(err, "that would put the checks into the computer. Name a folder in it.");
    AUTO_FD int fd = tree_open(bundle_fd, path, O_RDONLY, err);
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 &&
           ((is_folder ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode)) ||
            refuse(err, "%s is not a %s.", path, is_folder ? "folder" : "file"));
}

bool task_file_check(int bundle_fd, const json_t *task, struct error *err)
{
    const char *files = json_get_text(task, "files", NULL);
    if (files && !check_named(bundle_fd, files, true, err))
        return error_prefix(err, "files");
    const json_t *checks = json_object_get(task, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const char *like = json_get_text(json_array_get(checks, i), "like", NULL);
        if (like && !check_named(bundle_fd, like, false, err))
            return error_prefix(err, "checks[%zu].like", i);
    }
    const json_t *setup = json_object_get(task, "setup");
    for (size_t i = 0; i < json_array_size(setup); i++)
        if (text_is(json_get_text(json_array_get(setup, i), "action", ""), "reset"))
            return refuse(err, "setup[%zu] cannot be a reset, since each reset plays the setup.",
                          i);
    return true;
}

static json_t *refuse_unknown(int bundle_fd, const char *name, struct error *err)
{
    AUTO_WORDS struct words names = {0}, some = {0};
    task_file_list(bundle_fd, &names);
    for (size_t i = 0; i < MIN(names.count, MOST_NAMED_TASKS); i++)
        words_add(&some, names.items[i]);
    AUTO_FREE char *listed = words_join(words_list(&some), ", ");
    return error_null(err, ERROR_INVALID_REQUEST, "There is no task \"%.100s\". %s%s%s.", name,
                      names.count ? "The bundle has: "
                                  : "A task is a bundle's file " TASK_FOLDER "/NAME" ENDING
                                    ", and here there is none",
                      listed, names.count > some.count ? ", and more" : "");
}

json_t *task_file_read(int bundle_fd, const char *name, struct error *err)
{
    AUTO_FREE char *path = xformat(TASK_FOLDER "/%s" ENDING, name);
    if (strchr(name, '/') || !file_exists(bundle_fd, path))
        return refuse_unknown(bundle_fd, name, err);
    if (!task_is_name(name))
        return error_null(err, ERROR_INVALID_REQUEST,
                          "%s needs a name such as add-a-line" ENDING
                          ": lower-case letters, digits "
                          "and inner \"-\", and not a number, a Windows device or \"smoke\".",
                          path);
    json_auto_t *given = tree_read_document(bundle_fd, path, LIMIT_TASK_BYTES, err);
    if (!given)
        return NULL;
    json_auto_t *task = task_normalise(given, err);
    if (!task || !task_file_check(bundle_fd, task, err))
        return error_prefix_null(err, "%s", path);
    if (!text_is(json_get_text(task, "name", name), name))
        return error_null(err, ERROR_INVALID_REQUEST,
                          "%s: name must be its file's, \"%s\", or be left out.", path, name);
    return json_incref(JSON_PUT(task, {"name", json_text(name)}));
}

bool task_file_shapes_start(const json_t *task)
{
    return json_object_get(task, "files") || json_array_size(json_object_get(task, "setup")) > 0;
}

json_t *task_file_name_graded(const json_t *task)
{
    AUTO_WORDS struct words files = {0};
    task_list_files(task, &files);
    return JSON_OBJECT({"files", json_from_words(words_list(&files))},
                       {"documents", json_boolean(task_guards_all_documents(task))});
}
