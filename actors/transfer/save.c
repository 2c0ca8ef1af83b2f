#include "actors/transfer/save.h"

#include "actors/runtime/files/archive.h"
#include "actors/runtime/files/file.h"
#include "actors/transfer/bundle.h"
#include "actors/transfer/copy.h"
#include "actors/transfer/host.h"
#include "actors/transfer/remote.h"
#include "proto/path.h"
#include "proto/text.h"

static const char *const archive_endings[] = {".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst"};
static const char *const unwritten_endings[] = {".zip", ".7z", ".gz", ".xz", ".zst", ".bz2"};

struct save {
    const json_t *arguments;
    json_t *result;
    const struct new_bundle *bundle;
};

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
    AUTO_BUF struct buf listing = {0};
    json_auto_t *fetched = copy_fetch("snapshot", params, save->bundle->seed, &listing, err);
    JSON_COPY_MEMBERS(save->result, fetched, "paths", "left_out", "left_out_count", "files",
                      "bytes");
    if (json_array_size(given) > 0 && json_array_size(json_object_get(params, "paths")) == 0)
        JSON_PUT(save->result, {"paths", JSON_ARRAY(json_string("."))});
    AUTO_WORDS struct words secret = {0};
    bundle_list_secret_files(save->bundle, &secret);
    return fetched && bundle_withhold(save->bundle, &secret, err) &&
           bundle_settle_seed(save->bundle, secret.count ? NULL : &listing, err);
}

/* A declared path is restored by a reset even if nothing is there yet. */
static void set_paths(const struct save *save, json_t *declaration)
{
    json_t *paths = json_object_get(save->result, "paths"), *declared;
    if (json_array_size(json_object_get(save->arguments, "paths")) == 0)
        EACH_ITEM (declared, json_object_get(declaration, "paths"))
            bundle_cover(paths, json_string_value(declared));
    json_object_set(declaration, "paths", paths);
}

/* Several apps keep their own launches and paths: nothing tells whose a changed file is. */
static bool declare(const struct save *save, struct error *err)
{
    const json_t *given = json_object_get(save->arguments, "arguments");
    if (save->bundle->apps.count > 1) {
        json_object_del(save->result, "paths");
        return json_array_size(given) == 0 ||
               error_set(err, ERROR_INVALID_REQUEST,
                         "it has several apps, so leave `arguments` out, and add them to "
                         "launch.command in the saved app.json");
    }
    json_auto_t *declaration = bundle_read_app(save->bundle, 0, err);
    if (!declaration || !bundle_open_at_boot(declaration, given, err))
        return false;
    set_paths(save, declaration);
    return bundle_write_app(save->bundle, 0, declaration, err);
}

/* Packing walks the bundle as a start will, too. */
static bool finish(const struct save *save, const struct host_draft *draft, bool as_archive,
                   struct error *err)
{
    if (!as_archive)
        return bundle_measure(save->bundle, NULL, err);
    AUTO_FD int fd = open(draft->top, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd < 0 ? error_errno(err, "write %s", draft->path)
                  : archive_pack(save->bundle->fd, fd, draft->path, err);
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

    AUTO_FREE char *folder = as_archive ? xformat("%s/bundle", draft.folder) : xstrdup(draft.top);
    AUTO_BUNDLE struct new_bundle bundle = {0};
    const struct save save = {json_object_get(order, "arguments"), result, &bundle};
    bool made = bundle_begin(&bundle, json_get_text(order, "folder", ""), folder, err) &&
                fetch_seed(&save, err) && declare(&save, err) &&
                finish(&save, &draft, as_archive, err);
    JSON_PUT(result, {"apps", json_from_words(words_list(&bundle.apps))});
    return made && host_draft_commit(&draft, err);
}

bool save_run(const json_t *order, json_t *result, struct error *err)
{
    const char *path = json_get_text(json_object_get(order, "arguments"), "path", "");
    return save_to(path, order, result, err) || error_prefix(err, "Cannot save the computer");
}
