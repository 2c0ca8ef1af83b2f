#include "actors/helper/bundle/import.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "actors/helper/bundle/named.h"
#include "actors/helper/bundle/rea/translation.h"
#include "actors/helper/bundle/seed.h"
#include "actors/helper/bundle/tasks.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/output.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/seed_record.h"
#include "actors/runtime/files/tree.h"
#include "actors/runtime/process/child.h"
#include "proto/app/declaration.h"
#include "proto/settings.h"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

/* libarchive lives in a program of its own, so that a start without it pays nothing for it. */
static bool run_archiver(int archive_fd, int dir_fd, struct error *err)
{
    struct output complaints = {0};
    if (!output_open(&complaints, false, err))
        return false;
    AUTO_FREE char *program = places_program("carrel-archive");
    struct child_spec spec = {.argv = (const char *const[]){program, "unpack", NULL},
                              .fds = {-1, -1, complaints.write_fd, archive_fd, dir_fd},
                              .fd_count = 5,
                              .death_signal = SIGKILL};
    int status = -1;
    pid_t pid = child_spawn(&spec, err);
    bool ran = pid > 0 && lifeline_wait_child(pid, &status, err);
    output_close(&complaints);
    AUTO_FREE char *cause = output_cause(&complaints);
    output_free(&complaints);
    return ran && (status == 0 || refuse(err, "%s", *cause ? cause : child_ending(status).text));
}

static bool read_step(const json_t *step, size_t index, struct words *names, struct words *ignored,
                      struct error *err)
{
    const char *type = json_get_text(step, "type", NULL);
    const char *name = json_get_text(step, "env_id", "");
    if (!type)
        return refuse(err, "[%zu] must be an object with a \"type\".", index);
    /* Other steps are for other programs, but a slip must not drop an app in silence. */
    if (strcasecmp(type, "deploy_env") != 0) {
        words_format(ignored, "[%zu], of the type %.64s", index, type);
        return !strcasestr(type, "deploy") || !strcasestr(type, "env") ||
               refuse(err, "[%zu].type must be spelled \"deploy_env\".", index);
    }
    if (!form_is_name(name))
        return refuse(err,
                      "[%zu].env_id must name a folder under envs/, in at most %d letters, digits, "
                      "\".\", \"_\" and \"-\".",
                      index, LIMIT_APP_NAME_BYTES);
    if (words_contain(names, name))
        return refuse(err, "[%zu] deploys %s a second time.", index, name);
    words_add(names, name);
    return true;
}

static bool read_steps(const json_t *task, struct words *names, struct words *ignored,
                       struct error *err)
{
    for (size_t i = 0; i < json_array_size(task); i++)
        if (!read_step(json_array_get(task, i), i, names, ignored, err))
            return false;
    if (names->count > LIMIT_BUNDLE_APPS)
        return refuse(err, "it deploys more than the limit of %d apps.", LIMIT_BUNDLE_APPS);
    return names->count > 0 ||
           refuse(err, "it must be a list with a step such as {\"id\": \"env\", \"type\": "
                       "\"deploy_env\", \"env_id\": \"NAME\"}.");
}

static bool copy_app(struct app *app, int from_fd, const json_t *record, struct error *err)
{
    AUTO_FD int to_fd = open(app->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const char *const skipped[] = {BUNDLE_DECLARATION, BUNDLE_SEED, NULL};
    if (!tree_copy(from_fd, to_fd, skipped, err))
        return false;
    if (!file_exists(from_fd, BUNDLE_SEED))
        return true;
    AUTO_FD int seed_fd = tree_open(from_fd, BUNDLE_SEED, O_RDONLY | O_DIRECTORY, err);
    return seed_fd >= 0 && (seed_pack(app, seed_fd, record, err) || error_prefix(err, BUNDLE_SEED));
}

static bool import_app(struct bundle *bundle, int root_fd, const char *name, const json_t *record,
                       struct error *err)
{
    AUTO_FREE char *folder = xformat("envs/%s", name);
    AUTO_FREE char *path = xformat("%s/" BUNDLE_DECLARATION, folder);
    AUTO_FD int from_fd = tree_open(root_fd, folder, O_RDONLY | O_DIRECTORY, err);
    json_auto_t *given =
        from_fd < 0 ? NULL : tree_read_document(root_fd, path, LIMIT_DECLARATION_BYTES, err);
    if (!given)
        return false;
    json_t *declaration = declaration_normalise(given, err);
    if (!declaration)
        return error_prefix(err, "%s", path);
    struct app *app = bundle_add(bundle, name, declaration, err);
    if (!app || !copy_app(app, from_fd, record, err))
        return error_prefix(err, "%s", folder);
    return named_check(app, err) || error_prefix(err, "%s", path);
}

static bool is_foreign(int root_fd, const char *name)
{
    AUTO_FREE char *ours = xformat("envs/%s/" BUNDLE_DECLARATION, name);
    AUTO_FREE char *theirs = xformat("envs/%s/env.toml", name);
    return !file_exists(root_fd, ours) && file_exists(root_fd, theirs);
}

/* That provider runs no task, so `auto` keeps a start that has one. */
static bool is_for_agentenv(const struct bundle *bundle)
{
    const char *provider = json_get_text(bundle->start, "provider", setting_text(CARREL_PROVIDER));
    if (provider && strcasecmp(provider, "auto") != 0)
        return strcasecmp(provider, "agentenv") == 0;
    return setting_text(REA_AGENT_ENV_COMMAND) && !bundle->task_name;
}

static bool import_folder(struct bundle *bundle, const char *path, const char *run_folder,
                          struct error *err);

static bool import_translated(struct bundle *bundle, int root_fd, const char *app,
                              const char *run_folder, struct error *err)
{
    AUTO_FREE char *folder = xformat("%s/translation", run_folder);
    words_free(&bundle->ignored_steps); /* they are read again */
    bool imported = translation_write(bundle, root_fd, app, folder, err) &&
                    import_folder(bundle, folder, run_folder, err);
    if (json_get_bool(bundle->start, "keep_translation"))
        bundle->translation = TAKE(folder);
    else
        file_remove_tree(AT_FDCWD, folder, NULL);
    return imported;
}

static bool import_folder(struct bundle *bundle, const char *path, const char *run_folder,
                          struct error *err)
{
    AUTO_FD int root_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        return error_errno(err, "open it");
    AUTO_WORDS struct words names = {0};
    json_auto_t *task = tree_read_document(root_fd, BUNDLE_TASK, LIMIT_DECLARATION_BYTES, err);
    if (!task)
        return false;
    if (!read_steps(task, &names, &bundle->ignored_steps, err))
        return error_prefix(err, BUNDLE_TASK);
    if (is_foreign(root_fd, names.items[0])) {
        if (names.count == 1 && !is_for_agentenv(bundle) &&
            translation_applies(root_fd, names.items[0]))
            return import_translated(bundle, root_fd, names.items[0], run_folder, err);
        bundle->foreign_path = xstrdup(path);
        return !bundle->task_name ||
               refuse(err, "it is agentenv's, whose tasks carrel does not run. Leave task out.");
    }
    json_auto_t *record = NULL;
    if (file_exists(root_fd, SEED_RECORD_FILE)) {
        if (!(record = tree_read_document(root_fd, SEED_RECORD_FILE, LIMIT_SEED_RECORD_BYTES, err)))
            return false;
        if (!seed_record_check(record, err))
            return error_prefix(err, SEED_RECORD_FILE);
    }
    for (size_t i = 0; i < names.count; i++)
        if (!import_app(bundle, root_fd, names.items[i], record, err))
            return false;
    return tasks_import(bundle, root_fd, err);
}

/* People pack the folder as often as its content. */
static char *find_top(const char *unpacked)
{
    AUTO_WORDS struct words names = {0};
    AUTO_FD int fd = open(unpacked, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!file_exists(fd, BUNDLE_TASK))
        file_list(fd, ".", &names, NULL);
    char *top = NULL;
    size_t found = 0;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *task = xformat("%s/" BUNDLE_TASK, names.items[i]);
        if (file_exists(fd, task) && found++ == 0)
            top = names.items[i];
    }
    return found == 1 ? xformat("%s/%s", unpacked, top) : xstrdup(unpacked);
}

static bool import_archive(struct bundle *bundle, int fd, const char *run_folder, struct error *err)
{
    progress_phase("Unpacking the bundle");
    AUTO_FREE char *unpacked = xformat("%s/unpacked", run_folder);
    if (!file_make_folders(AT_FDCWD, unpacked, 0700, err))
        return false;
    AUTO_FD int dir_fd = open(unpacked, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool imported = run_archiver(fd, dir_fd, err);
    AUTO_FREE char *top = find_top(unpacked);
    imported = imported && import_folder(bundle, top, run_folder, err);
    if (!bundle->foreign_path)
        file_remove_tree(AT_FDCWD, unpacked, NULL);
    return imported;
}

static bool import_path(struct bundle *bundle, const char *path, const char *run_folder,
                        struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return refuse(err, "%s. Give the path of a bundle's folder, or of its tar or zip archive.",
                      strerror(errno));
    if (S_ISDIR(status.st_mode))
        return import_folder(bundle, path, run_folder, err);
    if (!S_ISREG(status.st_mode))
        return refuse(err, "it is neither a folder nor a tar or zip archive.");
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 ? import_archive(bundle, fd, run_folder, err)
                   : refuse(err, "it cannot be read: %s.", strerror(errno));
}

bool import_bundle(struct bundle *bundle, const char *path, const char *run_folder,
                   struct error *err)
{
    AUTO_FREE char *full = places_expand(path);
    return import_path(bundle, full, run_folder, err) || error_prefix(err, "Bundle %s", full);
}
