#include "actors/runtime/files/changes.h"

#include <limits.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/listing.h"
#include "actors/runtime/files/walk.h"
#include "proto/text.h"

static bool have_same_target(const char *one, const char *other)
{
    char first[PATH_MAX] = {0}, second[PATH_MAX] = {0};
    return readlink(one, first, sizeof(first) - 1) > 0 &&
           readlink(other, second, sizeof(second) - 1) > 0 && text_is(first, second);
}

static bool have_same_bytes(const char *one, const char *other)
{
    AUTO_FD int first_fd = open(one, O_RDONLY | O_CLOEXEC),
                second_fd = open(other, O_RDONLY | O_CLOEXEC);
    AUTO_BUF struct buf first = {0}, second = {0};
    for (;; buf_truncate(&first, 0), buf_truncate(&second, 0)) {
        ssize_t size = fd_read_some(first_fd, &first, 256 * KIB);
        if (size <= 0)
            return size == 0;
        if (fd_read_some(second_fd, &second, (size_t)size) != size ||
            memcmp(first.data, second.data, (size_t)size) != 0)
            return false;
    }
}

bool changes_are_none(const char *one, const char *other)
{
    struct stat first, second;
    if (lstat(one, &first) < 0 || lstat(other, &second) < 0 || first.st_size != second.st_size)
        return false;
    if (S_ISLNK(first.st_mode) || S_ISLNK(second.st_mode))
        return have_same_target(one, other);
    return S_ISREG(first.st_mode) && S_ISREG(second.st_mode) &&
           ((first.st_ino == second.st_ino && first.st_dev == second.st_dev) ||
            have_same_bytes(one, other));
}

struct comparing {
    const char *other;
    bool only_missing;
    struct words *paths;
};

static enum walk_step compare(void *arg, const struct walk_entry *entry, UNUSED struct error *err)
{
    const struct comparing *comparing = arg;
    if (S_ISDIR(entry->status.st_mode))
        return WALK_ON;
    AUTO_FREE char *other = xformat("%s/%s", comparing->other, entry->path);
    struct stat status;
    if (comparing->only_missing ? lstat(other, &status) < 0 || S_ISDIR(status.st_mode)
                                : !changes_are_none(entry->full, other))
        words_add(comparing->paths, entry->path);
    return WALK_ON;
}

bool changes_list(const char *before, const char *after, struct words *paths, struct error *err)
{
    bool listed = walk_tree(after, "", compare, &(struct comparing){before, false, paths}, err) &&
                  walk_tree(before, "", compare, &(struct comparing){after, true, paths}, err);
    words_sort(paths);
    return listed;
}

char *changes_subject(const char *path)
{
    for (const char *const *ending = listing_companions; *ending; ending++)
        if (text_ends(path, *ending))
            return xstrndup(path, strlen(path) - strlen(*ending));
    return xstrdup(path);
}
