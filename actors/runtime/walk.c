#include "actors/runtime/walk.h"

#include <errno.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "actors/runtime/file.h"
#include "proto/limits.h"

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

static bool copy_file(const struct walk_entry *entry, const char *to)
{
    AUTO_FD int from_fd = open(entry->full, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (from_fd < 0)
        return false;
    AUTO_FD int to_fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = to_fd < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to_fd, from_fd, NULL, GIB);
    const struct timespec times[] = {entry->status.st_atim, entry->status.st_mtim};
    return sent == 0 && fchmod(to_fd, entry->status.st_mode & ACCESSPERMS) == 0 &&
           futimens(to_fd, times) == 0;
}

static bool copy_link(const struct walk_entry *entry, const char *to)
{
    char target[PATH_MAX] = {0};
    return readlink(entry->full, target, sizeof(target) - 1) > 0 && symlink(target, to) == 0;
}

bool walk_copy_entry(const struct walk_entry *entry, const char *to_root, struct error *err)
{
    AUTO_FREE char *to = xformat("%s/%s", to_root, entry->path);
    mode_t mode = entry->status.st_mode;
    struct stat there;
    if (S_ISDIR(mode) && lstat(to, &there) == 0 && S_ISDIR(there.st_mode))
        return true;
    if (!file_remove_tree(AT_FDCWD, to, err))
        return false;
    bool copied = S_ISDIR(mode)   ? mkdir(to, (mode & ACCESSPERMS) | S_IRWXU) == 0
                  : S_ISLNK(mode) ? copy_link(entry, to)
                                  : !S_ISREG(mode) || copy_file(entry, to);
    return copied || error_errno(err, "copy %s to %s", entry->full, to);
}

static enum walk_step copy_visited(void *to_root, const struct walk_entry *entry, struct error *err)
{
    return walk_copy_entry(entry, to_root, err) ? WALK_ON : WALK_FAIL;
}

bool walk_copy(const char *from_root, const char *path, const char *to_root, struct error *err)
{
    AUTO_FREE char *from = xformat("%s/%s", from_root, path);
    return !file_exists(AT_FDCWD, from) ||
           (walk_make_parents(to_root, path, err) &&
            walk_tree(from_root, path, copy_visited, (void *)to_root, err));
}

bool walk_make_parents(const char *root, const char *path, struct error *err)
{
    AUTO_FREE char *parent = xformat("%s/%s", root, path);
    *strrchr(parent, '/') = '\0';
    return file_exists(AT_FDCWD, parent) || file_make_folders(AT_FDCWD, parent, 0755, err);
}
