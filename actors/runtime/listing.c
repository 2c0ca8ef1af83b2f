#include "actors/runtime/listing.h"

#include <limits.h>
#include <unistd.h>

#include "actors/runtime/walk.h"
#include "proto/text.h"

struct tally {
    struct buf *listing;
    size_t items;
    uint64_t bytes;
};

static bool admit(struct tally *tally, uint64_t size, size_t listing_bytes, struct error *err)
{
    if (++tally->items > LIMIT_LISTING_ITEMS || listing_bytes > LIMIT_LISTING_BYTES)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "it is over the limit of %d files, or %zu MiB of names; take it in parts",
                         LIMIT_LISTING_ITEMS, LIMIT_LISTING_BYTES / MIB);
    if (size > LIMIT_COPY_BYTES - tally->bytes)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "it is over the limit of %zu GiB; take it in parts",
                         LIMIT_COPY_BYTES / GIB);
    tally->bytes += size;
    return true;
}

static enum walk_step add_item(void *arg, const struct walk_entry *entry, struct error *err)
{
    struct tally *tally = arg;
    mode_t mode = entry->status.st_mode;
    enum listing_kind kind = S_ISREG(mode)   ? LISTING_FILE
                             : S_ISDIR(mode) ? LISTING_FOLDER
                             : S_ISLNK(mode) ? LISTING_LINK
                                             : LISTING_SPECIAL;
    unsigned long long size = kind == LISTING_FILE ? (uint64_t)entry->status.st_size : 0;
    char target[PATH_MAX] = {0};
    if (kind == LISTING_LINK)
        (void)!readlink(entry->full, target, sizeof(target) - 1);
    buf_format(tally->listing, "%c %o %llu %s", kind, mode & ACCESSPERMS, size, entry->path);
    buf_add(tally->listing, "", 1);
    buf_add(tally->listing, target, strlen(target) + 1);
    return admit(tally, size, tally->listing->size, err) ? WALK_ON : WALK_FAIL;
}

bool listing_make(const char *top, struct buf *listing, struct error *err)
{
    struct tally tally = {.listing = listing};
    struct walk_entry entry = {.path = "", .full = top};
    if (lstat(top, &entry.status) < 0)
        return error_errno(err, "read %s", top);
    return add_item(&tally, &entry, err) == WALK_ON &&
           (!S_ISDIR(entry.status.st_mode) || walk_tree(top, "", add_item, &tally, err));
}

bool listing_next(const struct buf *listing, size_t *offset, struct listing_item *item)
{
    if (*offset >= listing->size)
        return false;
    char *text = listing->data + *offset, *end = listing->data + listing->size;
    char *target = text + strlen(text) + 1;
    if (target >= end || target + strlen(target) >= end || !*text || !strchr("fdls", *text))
        return false;
    item->kind = (enum listing_kind)text[0];
    item->mode = (unsigned)strtoul(text + 1, &text, 8) & ACCESSPERMS;
    item->size = strtoull(text, &text, 10);
    if (*text != ' ')
        return false;
    item->path = text + 1;
    item->target = target;
    *offset = (size_t)(target - listing->data) + strlen(target) + 1;
    return true;
}

static bool is_too_deep(const char *path)
{
    int levels = 1;
    for (; *path; path++)
        levels += *path == '/';
    return levels > LIMIT_WALK_LEVELS;
}

/* A walk's order means that an item's folder is the last folder listed, or one above that. */
static bool is_in_place(const char *path, const char *last_folder)
{
    AUTO_FREE char *clean = path_clean(path);
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *parent = xstrndup(path, slash ? (size_t)(slash - path) : 0);
    return *path && text_is(clean, path) && !is_too_deep(path) && last_folder &&
           path_within(last_folder, parent);
}

bool listing_check(const struct buf *listing, struct error *err)
{
    struct tally tally = {0};
    struct listing_item item;
    const char *last_folder = NULL;
    size_t offset = 0;
    bool sound = true;
    while (sound && listing_next(listing, &offset, &item)) {
        sound = tally.items == 0 ? !*item.path : is_in_place(item.path, last_folder);
        if (item.kind == LISTING_FOLDER)
            last_folder = item.path;
        if (!admit(&tally, item.size, offset, err))
            return false;
    }
    return (sound && tally.items > 0 && offset == listing->size) ||
           error_set(err, ERROR_FAILED, "the computer's list of the files is malformed");
}

char *listing_join(const char *top, const char *path)
{
    return xformat("%s%s%s", top, *path ? "/" : "", path);
}
