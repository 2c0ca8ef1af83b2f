#include "actors/runtime/files/tree_writer.h"

#include <errno.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree_reader.h"

void tree_writer_close(struct tree_writer *writer)
{
    if (writer->writing)
        fd_close(&writer->fd);
    writer->writing = false;
}

static char *place_of(const struct tree_writer *writer, const char *path)
{
    return listing_place(writer->top, writer->top_is_folder, path);
}

static bool fail_to_write(const struct listing_item *item, struct error *err)
{
    return error_errno(err, "write %s", *item->path ? item->path : "it");
}

static bool set_time(const char *place, const struct listing_item *item)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, item->modified};
    return utimensat(AT_FDCWD, place, times, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Some file systems, such as FAT and network shares, have no modes or times to set. */
static bool may_do_without(void)
{
    return errno == EPERM || errno == ENOTSUP;
}

static bool set_mode_and_time(const char *place, const struct listing_item *item)
{
    return (chmod(place, item->mode) == 0 || may_do_without()) &&
           (set_time(place, item) || may_do_without());
}

/* A folder stays open to its owner until all that it holds has been written. */
static bool make_item(struct tree_writer *writer, const char *place)
{
    const struct listing_item *item = &writer->item;
    if (item->kind == LISTING_FOLDER)
        return mkdir(place, S_IRWXU) == 0;
    if (item->kind == LISTING_LINK)
        return symlink(item->detail, place) == 0 && (set_time(place, item) || may_do_without());
    if (item->kind == LISTING_HARD_LINK) {
        AUTO_FREE char *first = place_of(writer, item->detail);
        return linkat(AT_FDCWD, first, AT_FDCWD, place, 0) == 0;
    }
    writer->fd = open(place, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    writer->writing = writer->fd >= 0;
    writer->cursor = 0;
    return writer->writing;
}

static bool begin_item(struct tree_writer *writer, struct error *err)
{
    const struct listing_item *item = &writer->item;
    if (!*item->path)
        writer->top_is_folder = item->kind == LISTING_FOLDER;
    if (item->kind == LISTING_SPECIAL)
        return true;
    AUTO_FREE char *place = place_of(writer, item->path);
    struct stat there;
    if (writer->replaces && lstat(place, &there) == 0) {
        if (S_ISDIR(there.st_mode) && item->kind == LISTING_FOLDER)
            return chmod(place, there.st_mode | S_IRWXU) == 0 || may_do_without() ||
                   fail_to_write(item, err);
        if (!file_remove_tree(AT_FDCWD, place, err))
            return false;
    }
    return make_item(writer, place) || fail_to_write(item, err);
}

static bool end_file(struct tree_writer *writer, struct error *err)
{
    const struct listing_item *item = &writer->item;
    AUTO_FREE char *place = place_of(writer, item->path);
    bool sized = !*item->detail || ftruncate(writer->fd, (off_t)item->size) == 0;
    writer->writing = false;
    /* A network file system may report a failed write only now. */
    return (close(fd_take(&writer->fd)) == 0 && sized && set_mode_and_time(place, item)) ||
           fail_to_write(item, err);
}

/* Goes on until it needs content, or the listing ends. */
static bool advance(struct tree_writer *writer, struct error *err)
{
    bool going = true;
    while (going && writer->left.length == 0) {
        if (writer->writing)
            going = listing_next_extent(&writer->item, &writer->cursor, &writer->left) ||
                    end_file(writer, err);
        else if (listing_next(writer->listing, &writer->offset, &writer->item))
            going = begin_item(writer, err);
        else
            break;
    }
    return going;
}

bool tree_writer_write(struct tree_writer *writer, const char *bytes, size_t size,
                       struct error *err)
{
    while (size > 0) {
        if (!advance(writer, err))
            return false;
        if (writer->left.length == 0)
            return error_set(err, ERROR_FAILED, "more came than the list of the files has");
        ssize_t written =
            pwrite(writer->fd, bytes, MIN(size, writer->left.length), (off_t)writer->left.offset);
        if (written < 0)
            return fail_to_write(&writer->item, err);
        bytes += written;
        size -= (size_t)written;
        writer->left.offset += (uint64_t)written;
        writer->left.length -= (uint64_t)written;
    }
    return true;
}

/* The innermost come first, since a folder's mode may shut us out of it. */
static bool finish_folders(const struct tree_writer *writer, struct error *err)
{
    AUTO_BUF struct buf folders = {0};
    struct listing_item item;
    for (size_t offset = 0; listing_next(writer->listing, &offset, &item);)
        if (item.kind == LISTING_FOLDER)
            buf_add(&folders, &item, sizeof(item));
    for (size_t end = folders.size; end > 0; end -= sizeof(item)) {
        memcpy(&item, folders.data + end - sizeof(item), sizeof(item));
        AUTO_FREE char *place = place_of(writer, item.path);
        if (!set_mode_and_time(place, &item))
            return fail_to_write(&item, err);
    }
    return true;
}

bool tree_writer_finish(struct tree_writer *writer, struct error *err)
{
    return advance(writer, err) &&
           (writer->left.length == 0 ||
            error_set(err, ERROR_FAILED, "less came than the list of the files has")) &&
           finish_folders(writer, err);
}

bool tree_writer_copy(const char *from, const char *to, struct error *err)
{
    AUTO_TREE_READER struct tree_reader reader = {0};
    AUTO_TREE_WRITER struct tree_writer writer = {to, &reader.listing, .replaces = true};
    AUTO_BUF struct buf chunk = {0};
    tree_reader_open(&reader, from);
    if (!tree_reader_add_all(&reader, err))
        return false;
    while (tree_reader_read(&reader, &chunk, err)) {
        if (chunk.size == 0)
            return tree_writer_finish(&writer, err);
        if (!tree_writer_write(&writer, chunk.data, chunk.size, err))
            break;
    }
    return false;
}
