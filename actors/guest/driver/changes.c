#include "actors/guest/driver/changes.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "actors/guest/protocol/extension.h"
#include "actors/guest/system/seed.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/walk.h"
#include "proto/text.h"

#define LIMIT_CHANGES 1000 /* in each of the three lists */

struct changes {
    const struct seed *seed;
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

/* `expected` is NULL for a hole. */
static bool has_run(int fd, struct extent run, const char *expected)
{
    static const char zeros[16 * KIB];
    char found[sizeof(zeros)];
    for (uint64_t done = 0, size; done < run.length; done += size) {
        off_t at = (off_t)(run.offset + done), data = expected ? at : lseek(fd, at, SEEK_DATA);
        size = MIN(run.length - done, data == at ? sizeof(found) : (uint64_t)(data - at));
        if (data < 0)
            return errno == ENXIO;
        if (data == at && (pread(fd, found, size, at) != (ssize_t)size ||
                           memcmp(found, expected ? expected + done : zeros, size) != 0))
            return false;
    }
    return true;
}

static bool has_content(const char *path, const struct seed_entry *seeded)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    const char *content = seeded->content;
    uint64_t end = 0;
    struct extent extent;
    for (size_t cursor = 0; listing_next_extent(&seeded->item, &cursor, &extent);) {
        if (!has_run(fd, (struct extent){end, extent.offset - end}, NULL) ||
            !has_run(fd, extent, content))
            return false;
        content += extent.length;
        end = extent.offset + extent.length;
    }
    return has_run(fd, (struct extent){end, seeded->item.size - end}, NULL);
}

/* Its time proves nothing: an edit may have kept that. */
static bool is_as_seeded(const struct walk_entry *entry, const struct seed_entry *seeded)
{
    const struct listing_item is = listing_item_of(entry->path, &entry->status),
                              *was = &seeded->item;
    char target[PATH_MAX] = {0};
    if (is.kind != was->kind || is.mode != was->mode || is.size != was->size)
        return false;
    return is.kind == LISTING_FILE ? has_content(entry->full, seeded)
                                   : readlink(entry->full, target, sizeof(target) - 1) > 0 &&
                                         text_is(target, was->detail);
}

static bool is_file(enum listing_kind kind)
{
    return kind == LISTING_FILE || kind == LISTING_LINK;
}

static enum walk_step visit_home(void *arg, const struct walk_entry *entry,
                                 UNUSED struct error *err)
{
    struct changes *changes = arg;
    if ((entry->path[0] == '.') != changes->hidden ||
        (S_ISDIR(entry->status.st_mode) && access(entry->full, R_OK | X_OK) < 0))
        return WALK_SKIP;
    if (!is_file(listing_item_of("", &entry->status).kind))
        return WALK_ON;
    const struct seed_entry *seeded = seed_find(changes->seed, entry->path);
    if (!seeded || !is_file(seeded->item.kind))
        return note(changes, changes->added, entry->path);
    return is_as_seeded(entry, seeded) ? WALK_ON : note(changes, changes->changed, entry->path);
}

static void note_removed(struct changes *changes)
{
    for (size_t i = 0; i < changes->seed->count; i++) {
        const struct listing_item *was = &changes->seed->entries[i].item;
        AUTO_FREE char *home = xformat(COMPUTER_HOME "/%s", was->path);
        struct stat is;
        if (is_file(was->kind) && (lstat(home, &is) < 0 || !is_file(listing_item_of("", &is).kind)))
            note(changes, changes->removed, was->path);
    }
}

static json_t *answer_changes(UNUSED const json_t *params, struct error *err)
{
    AUTO_SEED struct seed seed = {0};
    if (!seed_fetch(&seed, err))
        return NULL;
    struct changes changes = {&seed, json_array(), json_array(), json_array()};
    /* Documents come first, so that an app's caches cannot crowd them out. */
    bool walked = walk_tree(COMPUTER_HOME, "", visit_home, &changes, err);
    changes.hidden = true;
    walked = walked && walk_tree(COMPUTER_HOME, "", visit_home, &changes, err);
    note_removed(&changes);
    json_auto_t *answer =
        JSON_OBJECT({"added", changes.added}, {"changed", changes.changed},
                    {"removed", changes.removed}, {"truncated", json_boolean(changes.truncated)});
    return walked ? json_incref(answer) : NULL;
}

void changes_open(void)
{
    static const struct method methods[] = {{"changes", .answer = answer_changes}, {0}};
    extension_add_own(methods);
}
