#include "actors/transfer/bundle.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/seed_record.h"
#include "actors/runtime/files/tree.h"
#include "actors/runtime/files/tree_reader.h"
#include "actors/transfer/recovery.h"
#include "proto/app/command.h"
#include "proto/app/declaration.h"
#include "proto/path.h"
#include "proto/text.h"

#define DEPLOYING_TASK "tasks/smoke.json"

static void place_seed(struct new_bundle *bundle)
{
    free(bundle->seed);
    bundle->seed = xformat("%s/envs/%s/seed", bundle->folder, bundle->apps.items[0]);
}

bool bundle_begin(struct new_bundle *bundle, const char *computer_folder, const char *folder,
                  struct error *err)
{
    *bundle = (struct new_bundle){xstrdup(folder), -1};
    AUTO_FREE char *started = xformat("%s/bundle", computer_folder);
    AUTO_FD int from_fd = open(started, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (from_fd < 0 || !file_list(from_fd, "envs", &bundle->apps, NULL) || bundle->apps.count == 0)
        return error_set(err, ERROR_UNAVAILABLE,
                         "this computer has no bundle in carrel's format; the providers local and "
                         "docker can save");
    place_seed(bundle);
    AUTO_WORDS struct words seeds = {0};
    for (size_t i = 0; i < bundle->apps.count; i++)
        words_format(&seeds, "envs/%s/seed", bundle->apps.items[i]);
    if (!file_make_folders(AT_FDCWD, folder, 0755, err))
        return false;
    bundle->fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return bundle->fd < 0 ? error_errno(err, "read %s", folder)
                          : tree_copy(from_fd, bundle->fd, words_list(&seeds), err);
}

void bundle_close(struct new_bundle *bundle)
{
    if (bundle->folder)
        fd_close(&bundle->fd);
    free(bundle->folder);
    free(bundle->seed);
    words_free(&bundle->apps);
}

bool bundle_rename(struct new_bundle *bundle, const char *name, struct error *err)
{
    if (bundle->apps.count > 1)
        return error_set(err, ERROR_INVALID_REQUEST, "it has several apps, so leave `name` out");
    AUTO_FREE char *from = xformat("envs/%s", bundle->apps.items[0]),
                   *to = xformat("envs/%s", name);
    json_auto_t *steps = file_read_json(bundle->fd, DEPLOYING_TASK, err);
    json_t *step;
    EACH_ITEM (step, steps)
        if (text_is(json_get_text(step, "env_id", NULL), bundle->apps.items[0]))
            JSON_PUT(step, {"env_id", json_text(name)});
    if (renameat(bundle->fd, from, bundle->fd, to) < 0)
        return error_errno(err, "write %s", to);
    words_free(&bundle->apps);
    words_add(&bundle->apps, name);
    place_seed(bundle);
    return steps && file_write_document(bundle->fd, DEPLOYING_TASK, steps, err);
}

bool bundle_settle_seed(const struct new_bundle *bundle, const struct buf *listing,
                        struct error *err)
{
    AUTO_TREE_READER struct tree_reader reader = {0};
    if (!listing) {
        tree_reader_open(&reader, bundle->seed);
        if (!tree_reader_add_all(&reader, err))
            return false;
        listing = &reader.listing;
    }
    return recovery_erase_notes(bundle->seed, listing, err) &&
           seed_record_write(bundle->fd, bundle->apps.items[0], listing, err);
}

json_t *bundle_read_app(const struct new_bundle *bundle, size_t app, struct error *err)
{
    AUTO_FREE char *path = xformat("envs/%s/app.json", bundle->apps.items[app]);
    return file_read_json(bundle->fd, path, err);
}

bool bundle_write_app(const struct new_bundle *bundle, size_t app, const json_t *declaration,
                      struct error *err)
{
    AUTO_FREE char *path = xformat("envs/%s/app.json", bundle->apps.items[app]);
    json_auto_t *checked = declaration_normalise(declaration, err);
    return checked && file_write_document(bundle->fd, path, declaration, err);
}

void bundle_list_secret_files(const struct new_bundle *bundle, struct words *files)
{
    for (size_t i = 0; i < bundle->apps.count; i++) {
        json_auto_t *declaration = bundle_read_app(bundle, i, NULL);
        json_t *declared;
        EACH_ITEM (declared, json_object_get(declaration, "secret_files"))
            words_add(files, json_get_text(declared, "file", ""));
    }
}

bool bundle_withhold(const struct new_bundle *bundle, const struct words *files, struct error *err)
{
    for (size_t i = 0; i < files->count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", bundle->seed, files->items[i]);
        if (!file_remove_tree(AT_FDCWD, path, err))
            return false;
    }
    return true;
}

bool bundle_open_at_boot(json_t *declaration, const json_t *arguments, struct error *err)
{
    json_t *launch = json_object_get(declaration, "launch");
    json_t *command = json_object_get(launch, "command");
    json_object_del(declaration, "from_request");
    JSON_PUT(launch, {"at", json_string("boot")});
    if (command)
        return command_add_arguments(command, arguments, err);
    return json_array_size(arguments) == 0 ||
           error_set(err, ERROR_INVALID_REQUEST, "its app has no launch to give arguments to");
}

bool bundle_covers(const json_t *paths, const char *path)
{
    json_t *other;
    EACH_ITEM (other, paths)
        if (text_is(json_string_value(other), ".") || path_within(path, json_string_value(other)))
            return true;
    return false;
}

void bundle_cover(json_t *paths, const char *path)
{
    if (bundle_covers(paths, path))
        return;
    bool is_all = text_is(path, ".") || json_array_size(paths) == LIMIT_DECLARATION_ITEMS;
    for (size_t i = json_array_size(paths); i-- > 0;)
        if (is_all || path_within(json_string_value(json_array_get(paths, i)), path))
            json_array_remove(paths, i);
    json_array_append_new(paths, json_text(is_all ? "." : path));
}

static bool count_entry(void *counts, const struct tree_entry *entry, UNUSED struct error *err)
{
    if (counts && S_ISREG(entry->status.st_mode))
        JSON_PUT(counts, {"files", json_integer(json_get_int(counts, "files", 0) + 1)},
                 {"bytes", json_integer(json_get_int(counts, "bytes", 0) + entry->status.st_size)});
    return true;
}

bool bundle_measure(const struct new_bundle *bundle, json_t *counts, struct error *err)
{
    return tree_walk(bundle->fd, NULL, count_entry, counts, err);
}
