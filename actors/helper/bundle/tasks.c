#include "actors/helper/bundle/tasks.h"

#include "actors/helper/bundle/seed.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/files/tree.h"
#include "actors/runtime/files/walk.h"
#include "actors/runtime/secrets/store.h"
#include "proto/text.h"

static bool copy_folder(int from_fd, const char *to, const char *const *skipped, struct error *err)
{
    if (!file_make_folders(AT_FDCWD, to, 0755, err))
        return false;
    AUTO_FD int to_fd = open(to, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return tree_copy(from_fd, to_fd, skipped, err);
}

/* Of what cannot be copied whole nothing stays, so that the task which names it is refused. */
static void copy_named(struct bundle *bundle, int root_fd, const char *path)
{
    AUTO_FREE char *clean = path ? path_clean(path) : NULL;
    if (!clean || !*clean || path_within(clean, "envs") || text_is(clean, TASK_FOLDER))
        return;
    AUTO_FREE char *copy = xformat("%s/%s", bundle->folder, clean);
    AUTO_FD int fd = tree_open(root_fd, clean, O_RDONLY, NULL);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !walk_make_parents(bundle->folder, clean, NULL) ||
        words_contain(&bundle->task_paths, clean))
        return;
    file_remove_tree(AT_FDCWD, copy, NULL); /* another task may have named a part of it */
    if (S_ISDIR(status.st_mode)) {
        words_add(&bundle->task_paths, clean);
        if (!copy_folder(fd, copy, NULL, NULL))
            file_remove_tree(AT_FDCWD, copy, NULL);
    } else if (S_ISREG(status.st_mode) && status.st_size <= (off_t)LIMIT_BUNDLE_BYTES) {
        if (!tree_copy_file(fd, AT_FDCWD, copy, 0644, NULL))
            file_remove_tree(AT_FDCWD, copy, NULL);
        buf_format(&bundle->task_stamps, "%s %lld %lld.%ld\n", clean, (long long)status.st_size,
                   (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
}

/* A bundle may have thousands, so they are not validated here. */
static void copy_task(struct bundle *bundle, int root_fd, const char *name)
{
    AUTO_FREE char *path = xformat(TASK_FOLDER "/%s.json", name);
    json_auto_t *task = tree_read_document(root_fd, path, LIMIT_TASK_BYTES, NULL);
    copy_named(bundle, root_fd, path);
    copy_named(bundle, root_fd, json_get_text(task, "files", NULL));
    const json_t *checks = json_object_get(task, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++)
        copy_named(bundle, root_fd, json_get_text(json_array_get(checks, i), "like", NULL));
}

static bool take_up(struct bundle *bundle, int root_fd, struct error *err)
{
    if (!(bundle->task = task_file_read(root_fd, bundle->task_name, err)))
        return false;
    const char *files = json_get_text(bundle->task, "files", NULL);
    if (!files)
        return true;
    AUTO_FD int fd = tree_open(root_fd, files, O_RDONLY | O_DIRECTORY, err);
    bundle->overlay =
        (struct app){xstrdup(bundle->task_name), xstrdup(bundle->folder), .seed_fd = -1};
    return (fd >= 0 && seed_pack(&bundle->overlay, fd, NULL, err)) ||
           error_prefix(err, TASK_FOLDER "/%s.json: files", bundle->task_name);
}

bool tasks_import(struct bundle *bundle, int root_fd, struct error *err)
{
    AUTO_WORDS struct words names = {0};
    task_file_list(root_fd, &names);
    for (size_t i = 0; i < names.count; i++)
        copy_task(bundle, root_fd, names.items[i]);
    words_add_list(&bundle->task_names, words_list(&names));
    return !bundle->task_name || take_up(bundle, root_fd, err);
}

bool tasks_hand_over(const char *from, const char *to, struct error *err)
{
    static const char *const parts[] = {"bundle", STARTED_TASK_FOLDER, USED_SECRETS_FOLDER};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        AUTO_FREE char *original = xformat("%s/%s", from, parts[i]);
        AUTO_FREE char *copy = xformat("%s/%s", to, parts[i]);
        AUTO_FD int fd = open(original, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0 && !copy_folder(fd, copy, (const char *const[]){"envs", NULL}, err))
            return false;
    }
    return true;
}
