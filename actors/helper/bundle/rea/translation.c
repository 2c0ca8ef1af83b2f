#include "actors/helper/bundle/rea/translation.h"

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/files/tree.h"
#include "proto/text.h"

#define CONSENTS "consent.json"

static bool is_exported_module(int app_fd, const char *name)
{
    AUTO_BUF struct buf text = {0};
    return text_ends(name, ".py") && tree_read(app_fd, name, LIMIT_PYTHON_BYTES, &text, NULL) &&
           (strstr(buf_text(&text), "computer app, exported by REA") ||
            (strstr(buf_text(&text), "TEXT_SEEDS") && strstr(buf_text(&text), "DCONF")));
}

bool translation_applies(int root_fd, const char *app)
{
    AUTO_FREE char *folder = xformat("envs/%s", app);
    AUTO_FD int app_fd = tree_open(root_fd, folder, O_RDONLY | O_DIRECTORY, NULL);
    AUTO_WORDS struct words names = {0};
    file_list(app_fd, ".", &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (is_exported_module(app_fd, names.items[i]))
            return true;
    return false;
}

struct python *translation_open_python(const struct translation *translation, const char *path,
                                       struct error *err)
{
    AUTO_BUF struct buf text = {0};
    return tree_read(translation->from_fd, path, LIMIT_PYTHON_BYTES, &text, err)
               ? python_open(path, buf_text(&text), text.size, err)
               : NULL;
}

static bool copy_file(const struct translation *translation, const char *path, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    return tree_read(translation->from_fd, path, LIMIT_TASK_BYTES, &text, err) &&
           file_write(translation->to_fd, path, text.data, text.size, 0644, err);
}

bool translation_write(struct bundle *bundle, int root_fd, const char *app, const char *folder,
                       struct error *err)
{
    if (!file_remove_tree(AT_FDCWD, folder, err) || !file_make_folders(AT_FDCWD, folder, 0755, err))
        return false;
    AUTO_FD int to_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct translation translation = {bundle, app, root_fd, to_fd, false};
    return file_make_folders(to_fd, "tasks", 0755, err) &&
           copy_file(&translation, BUNDLE_TASK, err) &&
           (!file_exists(root_fd, CONSENTS) || copy_file(&translation, CONSENTS, err)) &&
           translation_write_tasks(&translation, err) && translation_write_app(&translation, err);
}
