#include "actors/runtime/files/tree_reader.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/walk.h"
#include "actors/runtime/files/writers.h"

struct stamp {
    uint64_t device, inode;
    int64_t size;
    struct timespec modified, changed;
};

static struct stamp stamp_of(const struct stat *status)
{
    return (struct stamp){status->st_dev, status->st_ino, status->st_size, status->st_mtim,
                          status->st_ctim};
}

void tree_reader_open(struct tree_reader *reader, const char *top)
{
    tree_reader_close(reader);
    *reader = (struct tree_reader){.top = xstrdup(top), .first_names = json_object()};
}

void tree_reader_close(struct tree_reader *reader)
{
    if (reader->reading)
        fd_close(&reader->fd);
    free(reader->top);
    buf_free(&reader->listing);
    buf_free(&reader->stamps);
    json_decref(reader->first_names);
    *reader = (struct tree_reader){0};
}

static int open_file(const struct tree_reader *reader, const char *path)
{
    AUTO_FREE char *full = listing_place(reader->top, reader->top_is_folder, path);
    return open(full, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static bool fail_to_read(const struct tree_reader *reader, const char *path, struct error *err)
{
    int cause = errno;
    AUTO_FREE char *full = listing_place(reader->top, reader->top_is_folder, path);
    errno = cause;
    return error_errno(err, "read %s", full);
}

/* NULL if it cannot be read. */
static char *find_detail(const struct tree_reader *reader, const struct listing_item *item,
                         const struct stat *status)
{
    if (item->kind == LISTING_LINK) {
        char target[PATH_MAX] = {0};
        AUTO_FREE char *full = listing_place(reader->top, reader->top_is_folder, item->path);
        return readlink(full, target, sizeof(target) - 1) > 0 ? xstrdup(target) : NULL;
    }
    if (item->kind != LISTING_FILE || status->st_blocks * S_BLKSIZE >= status->st_size)
        return xstrdup("");
    AUTO_FD int fd = open_file(reader, item->path);
    return fd >= 0 ? listing_find_extents(fd, item->size) : NULL;
}

bool tree_reader_add_as(struct tree_reader *reader, struct listing_item item,
                        const struct stat *status, struct error *err)
{
    AUTO_FREE char *detail =
        *item.detail ? xstrdup(item.detail) : find_detail(reader, &item, status);
    if (!detail)
        return fail_to_read(reader, item.path, err);
    item.detail = detail;
    if (!*item.path)
        reader->top_is_folder = item.kind == LISTING_FOLDER;
    if (item.kind == LISTING_FILE) {
        const struct stamp stamp = stamp_of(status);
        buf_add(&reader->stamps, &stamp, sizeof(stamp));
    }
    listing_add(&reader->listing, &item);
    return listing_admit(&reader->tally, &item, reader->listing.size, err);
}

bool tree_reader_add(struct tree_reader *reader, const char *path, const struct stat *status,
                     struct error *err)
{
    struct listing_item item = listing_item_of(path, status);
    if (item.kind == LISTING_FILE && status->st_nlink > 1 && reader->top_is_folder) {
        AUTO_FREE char *inode =
            xformat("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
        item.detail = json_get_text(reader->first_names, inode, "");
        if (*item.detail)
            item.kind = LISTING_HARD_LINK;
        else
            JSON_PUT(reader->first_names, {inode, json_string_nocheck(path)});
    }
    return tree_reader_add_as(reader, item, status, err);
}

static enum walk_step add_visited(void *reader, const struct walk_entry *entry, struct error *err)
{
    return tree_reader_add(reader, entry->path, &entry->status, err) ? WALK_ON : WALK_FAIL;
}

static bool add_companions(struct tree_reader *reader, struct error *err)
{
    for (const char *const *ending = listing_companions; *ending; ending++) {
        AUTO_FREE char *full = listing_place(reader->top, false, *ending);
        struct stat status;
        if (writers_log_matters(full) && lstat(full, &status) == 0 &&
            !tree_reader_add(reader, *ending, &status, err))
            return false;
    }
    return true;
}

bool tree_reader_add_top(struct tree_reader *reader, struct error *err)
{
    struct stat status;
    return lstat(reader->top, &status) < 0 ? fail_to_read(reader, "", err)
                                           : tree_reader_add(reader, "", &status, err);
}

bool tree_reader_add_all(struct tree_reader *reader, struct error *err)
{
    if (!tree_reader_add_top(reader, err))
        return false;
    if (reader->top_is_folder)
        return walk_tree(reader->top, "", add_visited, reader, err);
    return !writers_is_database(reader->top) || add_companions(reader, err);
}

static bool refuse_changed(const struct tree_reader *reader, struct error *err)
{
    AUTO_FREE char *full = listing_place(reader->top, reader->top_is_folder, reader->item.path);
    error_fill(err, ERROR_FAILED, "%s changed while it was copied; try again", full);
    errno = EBUSY;
    return false;
}

static bool check_unchanged(const struct tree_reader *reader, struct error *err)
{
    struct stat status;
    if (fstat(reader->fd, &status) < 0)
        return fail_to_read(reader, reader->item.path, err);
    const struct stamp now = stamp_of(&status);
    return memcmp(&now, reader->stamps.data + reader->file_index * sizeof(now), sizeof(now)) == 0 ||
           refuse_changed(reader, err);
}

static bool begin_file(struct tree_reader *reader, struct error *err)
{
    reader->fd = open_file(reader, reader->item.path);
    if (reader->fd < 0)
        return errno == ENOENT ? refuse_changed(reader, err)
                               : fail_to_read(reader, reader->item.path, err);
    reader->reading = true;
    reader->cursor = 0;
    return check_unchanged(reader, err);
}

static bool end_file(struct tree_reader *reader, struct error *err)
{
    char byte;
    if (!check_unchanged(reader, err))
        return false;
    if (reader->item.size == 0 && read(reader->fd, &byte, 1) == 1)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "%s%s%s has content but no size, as files under /proc do; read it with a "
                         "command such as cat",
                         reader->top, *reader->item.path ? "/" : "", reader->item.path);
    fd_close(&reader->fd);
    reader->reading = false;
    reader->file_index++;
    return true;
}

static bool read_extent(struct tree_reader *reader, struct buf *chunk, struct error *err)
{
    size_t size = MIN(reader->left.length, LIMIT_CHUNK_BYTES - chunk->size);
    ssize_t got = pread(reader->fd, buf_reserve(chunk, size), size, (off_t)reader->left.offset);
    if (got <= 0)
        return got < 0 ? fail_to_read(reader, reader->item.path, err) : refuse_changed(reader, err);
    buf_commit(chunk, (size_t)got);
    reader->left.offset += (uint64_t)got;
    reader->left.length -= (uint64_t)got;
    return true;
}

bool tree_reader_read(struct tree_reader *reader, struct buf *chunk, struct error *err)
{
    bool going = true;
    buf_truncate(chunk, 0);
    while (going && chunk->size < LIMIT_CHUNK_BYTES) {
        if (reader->left.length > 0)
            going = read_extent(reader, chunk, err);
        else if (reader->reading)
            going = listing_next_extent(&reader->item, &reader->cursor, &reader->left) ||
                    end_file(reader, err);
        else if (listing_next(&reader->listing, &reader->offset, &reader->item))
            going = reader->item.kind != LISTING_FILE || begin_file(reader, err);
        else
            break;
    }
    return going;
}

bool tree_reader_drain(struct tree_reader *reader, int fd, struct error *err)
{
    AUTO_BUF struct buf chunk = {0};
    while (tree_reader_read(reader, &chunk, err)) {
        if (chunk.size == 0)
            return true;
        if (!fd_write_all(fd, chunk.data, chunk.size))
            return error_errno(err, "keep a copy of the files");
    }
    return false;
}
