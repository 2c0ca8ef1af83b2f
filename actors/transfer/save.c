#include "actors/transfer/save.h"

#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/files/archive.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/seed_record.h"
#include "actors/runtime/files/tree.h"
#include "actors/transfer/copy.h"
#include "actors/transfer/host.h"
#include "actors/transfer/recovery.h"
#include "actors/transfer/remote.h"
#include "proto/app/command.h"
#include "proto/app/declaration.h"
#include "proto/path.h"
#include "proto/text.h"

static const char *const archive_endings[] = {".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst"};
static const char *const unwritten_endings[] = {".zip", ".7z", ".gz", ".xz", ".zst", ".bz2"};

struct save {
    const json_t *arguments;
    json_t *result;
    const char *bundle; /* the new one's folder */
    struct words apps;  /* the first of them gets the seed */
};

static int open_folder(const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_fill_errno(err, "read %s", path);
    return fd;
}

static bool copy_all_but_seeds(struct save *save, const char *computer_folder, struct error *err)
{
    AUTO_FREE char *started = xformat("%s/bundle", computer_folder);
    AUTO_FD int from_fd = open_folder(started, NULL);
    if (from_fd < 0 || !file_list(from_fd, "envs", &save->apps, NULL) || save->apps.count == 0)
        return error_set(err, ERROR_UNAVAILABLE,
                         "this computer has no bundle in carrel's format; the providers local and "
                         "docker can save");
    AUTO_WORDS struct words seeds = {0};
    for (size_t i = 0; i < save->apps.count; i++)
        words_format(&seeds, "envs/%s/seed", save->apps.items[i]);
    if (!file_make_folders(AT_FDCWD, save->bundle, 0755, err))
        return false;
    AUTO_FD int to_fd = open_folder(save->bundle, err);
    return to_fd >= 0 && tree_copy(from_fd, to_fd, words_list(&seeds), err);
}

/* Naming the home itself leaves `paths` empty. */
static bool relate_paths(const json_t *given, json_t *paths, struct error *err)
{
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *text = json_string_value(json_array_get(given, i));
        AUTO_FREE char *path = remote_path(text ? text : "");
        if (!path_within(path, COMPUTER_HOME))
            return error_set(
                err, ERROR_INVALID_REQUEST,
                "%s is outside the home, " COMPUTER_HOME ", and only the home is saved", path);
        if (text_is(path, COMPUTER_HOME))
            return json_array_clear(paths) == 0;
        json_array_append_new(paths, json_text(path + strlen(COMPUTER_HOME "/")));
    }
    return true;
}

static bool fetch_seed(const struct save *save, struct error *err)
{
    const json_t *given = json_object_get(save->arguments, "paths");
    json_auto_t *params = JSON_OBJECT({"paths", json_array()});
    if (!relate_paths(given, json_object_get(params, "paths"), err))
        return false;
    AUTO_FREE char *body = json_show(params);
    AUTO_BUF struct buf reply = {0}, listing = {0};
    const struct remote_call call = {"snapshot", .body = body, .body_size = strlen(body),
                                     .reply = &reply, .reply_limit = LIMIT_LISTING_BYTES};
    if (!remote_call(&call, err))
        return false;
    json_auto_t *snapshot = json_parse(buf_text(&reply), reply.size);
    JSON_COPY_MEMBERS(save->result, snapshot, "paths", "left_out", "left_out_count");
    if (json_array_size(given) > 0 && json_array_size(json_object_get(params, "paths")) == 0)
        JSON_PUT(save->result, {"paths", JSON_ARRAY(json_string("."))});
    AUTO_FREE char *seed = xformat("%s/envs/%s/seed", save->bundle, save->apps.items[0]);
    AUTO_FD int bundle_fd = open_folder(save->bundle, err);
    if (bundle_fd < 0 || !copy_fetch(seed, &listing, save->result, err))
        return false;
    chmod(seed, 0755); /* the home's own mode is no part of a seed */
    return recovery_erase_notes(seed, &listing, err) &&
           seed_record_write(bundle_fd, save->apps.items[0], &listing, err);
}

static bool set_arguments(json_t *declaration, const json_t *given, struct error *err)
{
    json_t *command = json_object_get(json_object_get(declaration, "launch"), "command");
    if (!command)
        return json_array_size(given) == 0 ||
               error_set(err, ERROR_INVALID_REQUEST, "its app has no launch to give arguments to");
    return command_add_arguments(command, given, err);
}

static bool is_within_any(const char *path, const json_t *paths)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *other = json_string_value(json_array_get(paths, i));
        if (other && (text_is(other, ".") || path_within(path, other)))
            return true;
    }
    return false;
}

/* A declared path is restored by a reset even if nothing is there yet. */
static void set_paths(const struct save *save, json_t *declaration)
{
    json_t *paths = json_object_get(save->result, "paths");
    AUTO_WORDS struct words declared = {0};
    if (json_array_size(json_object_get(save->arguments, "paths")) == 0)
        json_to_words(json_object_get(declaration, "paths"), &declared);
    for (size_t i = 0; i < declared.count; i++)
        if (!is_within_any(declared.items[i], paths))
            json_array_append_new(paths, json_text(declared.items[i]));
    if (words_contain(&declared, ".") || json_array_size(paths) > LIMIT_DECLARATION_ITEMS) {
        json_array_clear(paths);
        json_array_append_new(paths, json_string("."));
    }
    json_object_set(declaration, "paths", paths);
}

static bool write_declaration(const char *path, const json_t *declaration, struct error *err)
{
    json_auto_t *checked = declaration_normalise(declaration, err);
    return checked && file_write_document(AT_FDCWD, path, declaration, err);
}

/* Several apps keep their own launches and paths: nothing tells whose a changed file is. */
static bool declare(const struct save *save, struct error *err)
{
    const json_t *given = json_object_get(save->arguments, "arguments");
    if (save->apps.count > 1) {
        json_object_del(save->result, "paths");
        return json_array_size(given) == 0 ||
               error_set(err, ERROR_INVALID_REQUEST,
                         "it has several apps, so leave `arguments` out, and add them to "
                         "launch.command in the saved app.json");
    }
    AUTO_FREE char *path = xformat("%s/envs/%s/app.json", save->bundle, save->apps.items[0]);
    json_auto_t *declaration = file_read_json(AT_FDCWD, path, err);
    if (!declaration || !set_arguments(declaration, given, err))
        return false;
    json_object_del(declaration, "from_request");
    JSON_PUT(json_object_get(declaration, "launch"), {"at", json_string("boot")});
    set_paths(save, declaration);
    return write_declaration(path, declaration, err);
}

static bool accept_entry(UNUSED void *arg, UNUSED const struct tree_entry *entry,
                         UNUSED struct error *err)
{
    return true;
}

/* Either way the bundle is walked as a start will walk it, and so is known to be within limits. */
static bool finish(const struct save *save, const struct host_draft *draft, bool as_archive,
                   struct error *err)
{
    AUTO_FD int folder_fd = open_folder(save->bundle, err);
    if (folder_fd < 0)
        return false;
    if (!as_archive)
        return tree_walk(folder_fd, NULL, accept_entry, NULL, err);
    AUTO_FD int fd = open(draft->top, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd < 0 ? error_errno(err, "write %s", draft->path)
                  : archive_pack(folder_fd, fd, draft->path, err);
}

static bool ends_in_any(const char *path, const char *const *endings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_ends_in_any_case(path, endings[i]))
            return true;
    return false;
}

static bool save_to(const char *path, const json_t *order, json_t *result, struct error *err)
{
    bool as_archive = ends_in_any(path, archive_endings, COUNT_OF(archive_endings));
    if (!as_archive && ends_in_any(path, unwritten_endings, COUNT_OF(unwritten_endings)))
        return error_set(err, ERROR_INVALID_REQUEST,
                         "a bundle is a folder or a tar archive; end its path in .tar, .tar.gz, "
                         ".tar.xz or .tar.zst, or name a folder");
    AUTO_DRAFT struct host_draft draft = {0};
    if (!host_draft_open(&draft, path, err))
        return false;
    JSON_PUT(result, {"path", json_text(draft.path)},
             {"format", json_string(as_archive ? "archive" : "folder")});

    AUTO_FREE char *bundle = as_archive ? xformat("%s/bundle", draft.folder) : xstrdup(draft.top);
    struct save save = {json_object_get(order, "arguments"), result, bundle, {0}};
    bool made = copy_all_but_seeds(&save, json_get_text(order, "folder", ""), err) &&
                fetch_seed(&save, err) && declare(&save, err) &&
                finish(&save, &draft, as_archive, err);
    JSON_PUT(result, {"apps", json_from_words(words_list(&save.apps))});
    words_free(&save.apps);
    return made && host_draft_commit(&draft, err);
}

bool save_run(const json_t *order, json_t *result, struct error *err)
{
    const char *path = json_get_text(json_object_get(order, "arguments"), "path", "");
    return save_to(path, order, result, err) || error_prefix(err, "Cannot save the computer");
}
