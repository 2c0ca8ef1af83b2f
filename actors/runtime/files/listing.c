#include "actors/runtime/files/listing.h"

#include <inttypes.h>
#include <unistd.h>

#include "actors/runtime/files/walk.h"
#include "proto/json.h"
#include "proto/text.h"

#define NANOSECONDS 1000000000L

const char *const listing_companions[] = {"-journal", "-wal", NULL};

struct listing_item listing_item_of(const char *path, const struct stat *status)
{
    mode_t mode = status->st_mode;
    return (struct listing_item){
        .kind = S_ISREG(mode)   ? LISTING_FILE
                : S_ISDIR(mode) ? LISTING_FOLDER
                : S_ISLNK(mode) ? LISTING_LINK
                                : LISTING_SPECIAL,
        .mode = mode & LISTING_MODE_BITS,
        .size = S_ISREG(mode) ? (uint64_t)status->st_size : 0,
        .modified = status->st_mtim,
        .path = path,
        .detail = "",
    };
}

void listing_add(struct buf *listing, const struct listing_item *item)
{
    buf_format(listing, "%c %o %" PRIu64 " %lld %ld %s", item->kind, item->mode, item->size,
               (long long)item->modified.tv_sec, item->modified.tv_nsec, item->path);
    buf_add(listing, "", 1);
    buf_add(listing, item->detail, strlen(item->detail) + 1);
}

bool listing_next(const struct buf *listing, size_t *offset, struct listing_item *item)
{
    if (*offset >= listing->size)
        return false;
    char *text = listing->data + *offset, *end = listing->data + listing->size;
    char *detail = memchr(text, '\0', (size_t)(end - text));
    if (!detail || !memchr(detail + 1, '\0', (size_t)(end - detail - 1)) || !*text ||
        !strchr("fdlhs", *text))
        return false;
    item->kind = (enum listing_kind)text[0];
    item->mode = (unsigned)strtoul(text + 1, &text, 8) & LISTING_MODE_BITS;
    item->size = strtoull(text, &text, 10);
    item->modified.tv_sec = strtoll(text, &text, 10);
    item->modified.tv_nsec = strtol(text, &text, 10);
    if (*text != ' ' || item->modified.tv_nsec < 0 || item->modified.tv_nsec >= NANOSECONDS)
        return false;
    item->path = text + 1;
    item->detail = detail + 1;
    *offset = (size_t)(item->detail - listing->data) + strlen(item->detail) + 1;
    return true;
}

char *listing_find_extents(int fd, uint64_t size)
{
    AUTO_BUF struct buf detail = {0};
    off_t end = lseek(fd, 0, SEEK_HOLE);
    if (end < 0 || (uint64_t)end >= size)
        return xstrdup("");
    end = 0;
    for (off_t start; detail.size <= LIMIT_LISTING_BYTES &&
                      (start = lseek(fd, end, SEEK_DATA)) >= 0 && (uint64_t)start < size;) {
        end = MIN(MAX(lseek(fd, start, SEEK_HOLE), start + 1), (off_t)size);
        buf_format(&detail, "%lld+%lld ", (long long)start, (long long)(end - start));
    }
    buf_format(&detail, "%" PRIu64 "+0 ", size);
    return buf_take(&detail);
}

bool listing_next_extent(const struct listing_item *item, size_t *cursor, struct extent *extent)
{
    if (item->kind != LISTING_FILE)
        return false;
    if (!*item->detail) {
        *extent = (struct extent){0, (*cursor)++ == 0 ? item->size : 0};
        return extent->length > 0;
    }
    char *text;
    extent->offset = strtoull(item->detail + *cursor, &text, 10);
    extent->length = *text == '+' ? strtoull(text + 1, &text, 10) : 0;
    *cursor = (size_t)(text - item->detail);
    return extent->length > 0;
}

uint64_t listing_item_bytes(const struct listing_item *item)
{
    uint64_t bytes = 0;
    struct extent extent;
    for (size_t cursor = 0; listing_next_extent(item, &cursor, &extent);)
        bytes += extent.length;
    return bytes;
}

uint64_t listing_content_bytes(const struct buf *listing)
{
    uint64_t bytes = 0;
    struct listing_item item;
    for (size_t offset = 0; listing_next(listing, &offset, &item);)
        bytes += listing_item_bytes(&item);
    return bytes;
}

bool listing_admit(struct listing_tally *tally, const struct listing_item *item, size_t size,
                   struct error *err)
{
    if (tally->unlimited)
        return true;
    uint64_t bytes = 0;
    struct extent extent;
    /* On a disk, a run between holes takes up a page, however short it is. */
    for (size_t cursor = 0; listing_next_extent(item, &cursor, &extent);)
        bytes += *item->detail ? MAX(extent.length, 4 * KIB) : extent.length;
    tally->items += *item->path != '\0';
    if (tally->items > LIMIT_LISTING_ITEMS || size > LIMIT_LISTING_BYTES)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "it is over the limit of %d files, or %zu MiB of names; take it in parts",
                         LIMIT_LISTING_ITEMS, LIMIT_LISTING_BYTES / MIB);
    if (bytes > LIMIT_COPY_BYTES - tally->bytes ||
        item->size > LIMIT_SPARSE_BYTES - tally->apparent_bytes)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "%.300s%s over the limit of %zu GiB, or %zu GiB with the holes in files; "
                         "take it in parts",
                         item->path, *item->path ? " takes it" : "it is", LIMIT_COPY_BYTES / GIB,
                         LIMIT_SPARSE_BYTES / GIB);
    tally->bytes += bytes;
    tally->apparent_bytes += item->size;
    return true;
}

static bool is_too_deep(const char *path)
{
    int levels = 1;
    for (; *path; path++)
        levels += *path == '/';
    return levels > LIMIT_WALK_LEVELS;
}

static bool is_companion(const char *path)
{
    for (const char *const *ending = listing_companions; *ending; ending++)
        if (text_is(path, *ending))
            return true;
    return false;
}

/* `kinds` has the kind of each earlier item, by its path. */
static bool is_listed_as(const json_t *kinds, const char *path, enum listing_kind kind)
{
    return json_get_int(kinds, path, 0) == kind;
}

static bool is_in_place(const struct listing_item *item, const json_t *kinds)
{
    if (json_object_size(kinds) == 0 || json_object_get(kinds, item->path))
        return json_object_size(kinds) == 0 && !*item->path;
    if (is_listed_as(kinds, "", LISTING_FILE))
        return item->kind == LISTING_FILE && is_companion(item->path);
    AUTO_FREE char *clean = path_clean(item->path);
    const char *slash = strrchr(item->path, '/');
    AUTO_FREE char *parent = xstrndup(item->path, slash ? (size_t)(slash - item->path) : 0);
    return text_is(clean, item->path) && !is_too_deep(item->path) &&
           is_listed_as(kinds, parent, LISTING_FOLDER);
}

static bool has_sound_detail(const struct listing_item *item, const json_t *kinds)
{
    if (item->kind == LISTING_HARD_LINK)
        return is_listed_as(kinds, item->detail, LISTING_FILE);
    uint64_t end = 0;
    struct extent extent;
    for (size_t cursor = 0; listing_next_extent(item, &cursor, &extent);) {
        if (extent.offset < end || extent.offset > item->size ||
            extent.length > item->size - extent.offset)
            return false;
        end = extent.offset + extent.length;
    }
    return true;
}

bool listing_check(const struct buf *listing, struct error *err)
{
    json_auto_t *kinds = json_object();
    struct listing_tally tally = {0};
    struct listing_item item;
    size_t offset = 0;
    bool sound = true;
    while (sound && listing_next(listing, &offset, &item)) {
        sound = is_in_place(&item, kinds) && has_sound_detail(&item, kinds);
        if (sound && !listing_admit(&tally, &item, offset, err))
            return false;
        json_object_set_new_nocheck(kinds, item.path, json_integer(item.kind));
    }
    return (sound && offset > 0 && offset == listing->size) ||
           error_set(err, ERROR_FAILED, "the list of the files is malformed");
}

char *listing_place(const char *top, bool top_is_folder, const char *path)
{
    return xformat("%s%s%s", top, top_is_folder && *path ? "/" : "", path);
}
