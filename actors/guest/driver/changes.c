#include "actors/guest/driver/changes.h"

#include <limits.h>
#include <unistd.h>

#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/home.h"
#include "actors/guest/system/layout.h"
#include "actors/runtime/file.h"
#include "actors/runtime/walk.h"
#include "proto/limits.h"

#define LIMIT_CHANGES 1000 /* in each of the three lists */

struct changes {
    json_t *added, *changed, *removed;
    bool truncated;
    bool hidden; /* whether this pass takes the hidden entries of the home, or the others */
};

static enum walk_step note(struct changes *changes, json_t *list, const char *path)
{
    if (json_array_size(list) < LIMIT_CHANGES)
        json_array_append_new(list, json_text(path));
    else
        changes->truncated = true;
    return WALK_ON;
}

static bool same_content(const char *one, const char *other)
{
    AUTO_FD int one_fd = open(one, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_FD int other_fd = open(other, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char left[16 * KIB], right[sizeof(left)];
    for (ssize_t got; (got = read(one_fd, left, sizeof(left))) != 0;)
        if (got < 0 || read(other_fd, right, sizeof(right)) != got ||
            memcmp(left, right, (size_t)got) != 0)
            return false;
    return true;
}

static bool same_target(const char *one, const char *other)
{
    char left[PATH_MAX] = {0}, right[PATH_MAX] = {0};
    return readlink(one, left, sizeof(left) - 1) == readlink(other, right, sizeof(right) - 1) &&
           strcmp(left, right) == 0;
}

static bool is_as_seeded(const struct walk_entry *entry, const char *seed, const struct stat *was)
{
    const struct stat *is = &entry->status;
    if (is->st_mode != was->st_mode || is->st_size != was->st_size)
        return false;
    if (S_ISLNK(is->st_mode))
        return same_target(entry->full, seed);
    return (is->st_mtim.tv_sec == was->st_mtim.tv_sec &&
            is->st_mtim.tv_nsec == was->st_mtim.tv_nsec) ||
           same_content(entry->full, seed);
}

static bool is_file(const struct stat *status)
{
    return S_ISREG(status->st_mode) || S_ISLNK(status->st_mode);
}

static enum walk_step visit_home(void *arg, const struct walk_entry *entry,
                                 UNUSED struct error *err)
{
    struct changes *changes = arg;
    if (home_is_carrels(entry->path) || (entry->path[0] == '.') != changes->hidden ||
        (S_ISDIR(entry->status.st_mode) && access(entry->full, R_OK | X_OK) < 0))
        return WALK_SKIP;
    if (!is_file(&entry->status))
        return WALK_ON;
    AUTO_FREE char *seed = xformat(LAYOUT_SEED "/%s", entry->path);
    struct stat was;
    if (lstat(seed, &was) < 0 || !is_file(&was))
        return note(changes, changes->added, entry->path);
    return is_as_seeded(entry, seed, &was) ? WALK_ON : note(changes, changes->changed, entry->path);
}

static enum walk_step visit_seed(void *arg, const struct walk_entry *entry,
                                 UNUSED struct error *err)
{
    struct changes *changes = arg;
    AUTO_FREE char *home = xformat(COMPUTER_HOME "/%s", entry->path);
    struct stat is;
    if (is_file(&entry->status) && (lstat(home, &is) < 0 || !is_file(&is)))
        return note(changes, changes->removed, entry->path);
    return WALK_ON;
}

static json_t *answer_changes(UNUSED const json_t *params, struct error *err)
{
    struct changes changes = {json_array(), json_array(), json_array()};
    /* Documents come first, so that an app's caches cannot crowd them out. */
    bool walked = walk_tree(COMPUTER_HOME, "", visit_home, &changes, err);
    changes.hidden = true;
    walked = walked && walk_tree(COMPUTER_HOME, "", visit_home, &changes, err) &&
             walk_tree(LAYOUT_SEED, "", visit_seed, &changes, err);
    json_auto_t *answer =
        json_pack("{sosososb}", "added", changes.added, "changed", changes.changed, "removed",
                  changes.removed, "truncated", changes.truncated);
    return walked ? json_incref(answer) : NULL;
}

void changes_open(void)
{
    static const struct method methods[] = {{"changes", .answer = answer_changes}, {0}};
    static const struct extension extension = {EXTENSION_CARREL, .methods = methods};
    extension_add(&extension);
}
