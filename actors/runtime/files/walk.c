#include "actors/runtime/files/walk.h"

#include <errno.h>

#include "actors/runtime/files/file.h"

struct walk {
    const char *root;
    walk_visit_fn *visit;
    void *arg;
    struct error *err;
};

static bool visit_entry(const struct walk *walk, const char *path, int level);

static bool walk_folder(const struct walk *walk, const char *path, int level)
{
    AUTO_FREE char *full = xformat("%s/%s", walk->root, path);
    AUTO_WORDS struct words names = {0};
    if (level == LIMIT_WALK_LEVELS)
        return error_set(walk->err, ERROR_INVALID_ARGUMENT,
                         "folders are nested deeper than the limit of %d, at %.300s",
                         LIMIT_WALK_LEVELS, full);
    if (!file_list(AT_FDCWD, full, &names, walk->err))
        return errno == ENOENT;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *inner = xformat("%s%s%s", path, *path ? "/" : "", names.items[i]);
        if (!visit_entry(walk, inner, level + 1))
            return false;
    }
    return true;
}

static bool visit_entry(const struct walk *walk, const char *path, int level)
{
    AUTO_FREE char *full = xformat("%s/%s", walk->root, path);
    struct walk_entry entry = {.path = path, .full = full};
    if (lstat(full, &entry.status) < 0)
        return errno == ENOENT || errno == ENOTDIR || error_errno(walk->err, "read %s", full);
    enum walk_step step = walk->visit(walk->arg, &entry, walk->err);
    if (step == WALK_ON && S_ISDIR(entry.status.st_mode))
        return walk_folder(walk, path, level);
    return step != WALK_FAIL;
}

bool walk_tree(const char *root, const char *path, walk_visit_fn *visit, void *arg,
               struct error *err)
{
    const struct walk walk = {root, visit, arg, err};
    return *path ? visit_entry(&walk, path, 0) : walk_folder(&walk, path, 0);
}

bool walk_make_parents(const char *root, const char *path, struct error *err)
{
    AUTO_FREE char *parent = xformat("%s/%s", root, path);
    *strrchr(parent, '/') = '\0';
    return file_exists(AT_FDCWD, parent) || file_make_folders(AT_FDCWD, parent, 0755, err);
}
