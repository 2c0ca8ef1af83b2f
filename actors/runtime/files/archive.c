#include "actors/runtime/files/archive.h"

#include <errno.h>
#include <locale.h>
#include <unistd.h>

#include <archive.h>
#include <archive_entry.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/listing.h"
#include "actors/runtime/files/tree.h"
#include "proto/limits.h"
#include "proto/path.h"
#include "proto/text.h"

#define BLOCK_BYTES (64 * KIB)

static const struct {
    const char *ending;
    int (*add)(struct archive *archive);
} compressions[] = {
    {".gz", archive_write_add_filter_gzip},   {".tgz", archive_write_add_filter_gzip},
    {".xz", archive_write_add_filter_xz},     {".zst", archive_write_add_filter_zstd},
    {".bz2", archive_write_add_filter_bzip2},
};

static const char *problem(struct archive *archive)
{
    const char *text = archive_error_string(archive);
    return text ? text : "it ends too soon";
}

static bool fail_write(struct archive *archive, struct error *err)
{
    int cause = archive_errno(archive);
    return error_set(err, ERROR_FAILED, "cannot write the archive: %s",
                     cause > 0 ? strerror(cause) : problem(archive));
}

struct packing {
    struct archive *archive;
    struct archive_entry_linkresolver *links;
    struct tree_tally tally;
};

static struct archive_entry *describe(const struct tree_entry *from,
                                      const struct listing_item *item)
{
    struct archive_entry *entry = xcheck(archive_entry_new());
    archive_entry_copy_pathname(entry, from->path);
    archive_entry_set_mode(entry, (from->status.st_mode & S_IFMT) | item->mode);
    archive_entry_set_mtime(entry, item->modified.tv_sec, item->modified.tv_nsec);
    archive_entry_set_size(entry, (int64_t)item->size);
    archive_entry_copy_symlink(entry, from->link);
    archive_entry_set_dev(entry, from->status.st_dev);
    archive_entry_set_ino64(entry, (int64_t)from->status.st_ino);
    archive_entry_set_nlink(entry, from->fd >= 0 ? (unsigned)from->status.st_nlink : 1);
    return entry;
}

static void describe_holes(struct archive_entry *entry, const struct listing_item *item)
{
    struct extent extent;
    for (size_t cursor = 0; listing_next_extent(item, &cursor, &extent);)
        archive_entry_sparse_add_entry(entry, (int64_t)extent.offset, (int64_t)extent.length);
    archive_entry_sparse_add_entry(entry, (int64_t)item->size, 0);
}

/* libarchive must be given the holes too, which it only counts. */
static bool pack_run(struct archive *archive, const struct tree_entry *from, struct extent run,
                     bool is_hole, struct error *err)
{
    static char block[MIB];
    while (run.length > 0) {
        size_t size = MIN(run.length, sizeof(block));
        if (!is_hole && pread(from->fd, block, size, (off_t)run.offset) != (ssize_t)size)
            return error_errno(err, "read %s", from->path);
        if (archive_write_data(archive, block, size) < 0)
            return fail_write(archive, err);
        run = (struct extent){run.offset + size, run.length - size};
    }
    return true;
}

static bool pack_content(struct packing *packing, const struct tree_entry *from,
                         const struct listing_item *item, struct error *err)
{
    uint64_t end = 0;
    struct extent extent;
    for (size_t cursor = 0; listing_next_extent(item, &cursor, &extent);) {
        if (!tree_admit_bytes(&packing->tally, from->path, extent.length, err) ||
            !pack_run(packing->archive, from, (struct extent){end, extent.offset - end}, true,
                      err) ||
            !pack_run(packing->archive, from, extent, false, err))
            return false;
        end = extent.offset + extent.length;
    }
    return true;
}

static bool pack_entry(void *arg, const struct tree_entry *from, struct error *err)
{
    struct packing *packing = arg;
    struct listing_item item = listing_item_of(from->path, &from->status);
    AUTO_FREE char *extents = from->fd >= 0 ? listing_find_extents(from->fd, item.size) : NULL;
    item.detail = extents ? extents : "";
    struct archive_entry *entry = describe(from, &item), *spare = NULL;
    archive_entry_linkify(packing->links, &entry, &spare);
    bool has_content = from->fd >= 0 && !archive_entry_hardlink(entry);
    if (has_content && *item.detail)
        describe_holes(entry, &item);
    int status = archive_write_header(packing->archive, entry);
    archive_entry_free(entry);
    if (status < ARCHIVE_WARN)
        return fail_write(packing->archive, err);
    return !has_content || pack_content(packing, from, &item, err);
}

/* As it reads a name, libarchive composes its accents, unless names are marked as binary. GNU tar
 * warns of that mark, so only an archive with a code point from U+0300 on gets it. */
static bool note_composable(void *found, const struct tree_entry *entry, UNUSED struct error *err)
{
    const char *texts[] = {entry->path, entry->link ? entry->link : ""};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        for (const char *at = texts[i]; *at; at++)
            *(bool *)found |= (unsigned char)*at >= 0xcc;
    return true;
}

bool archive_pack(int dir_fd, int out_fd, const char *name, struct error *err)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct archive *archive = xcheck(archive_write_new());
    struct packing packing = {archive, xcheck(archive_entry_linkresolver_new())};
    archive_write_set_format_pax(archive);
    bool composable = false;
    tree_walk(dir_fd, NULL, note_composable, &composable, NULL);
    if (composable)
        archive_write_set_format_option(archive, "pax", "hdrcharset", "BINARY");
    archive_entry_linkresolver_set_strategy(packing.links, archive_format(archive));
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (text_ends_in_any_case(name, compressions[i].ending))
            compressions[i].add(archive);
    bool packed =
        (archive_write_open_fd(archive, out_fd) == ARCHIVE_OK || fail_write(archive, err)) &&
        tree_walk(dir_fd, NULL, pack_entry, &packing, err) &&
        (archive_write_close(archive) == ARCHIVE_OK || fail_write(archive, err));
    archive_entry_linkresolver_free(packing.links);
    archive_write_free(archive);
    return packed;
}

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

static bool fail_read(struct archive *archive, struct error *err)
{
    return refuse(err, "it is not a whole tar or zip archive: %s.", problem(archive));
}

/* Opens the folder that holds a clean path, making it if need be, and passing through no link. */
static int open_parent(int dir_fd, const char *path, const char **name, struct error *err)
{
    AUTO_FD int fd = fcntl(dir_fd, F_DUPFD_CLOEXEC, 0);
    *name = path;
    for (const char *slash; fd >= 0 && (slash = strchr(*name, '/')); *name = slash + 1) {
        AUTO_FREE char *part = xstrndup(*name, (size_t)(slash - *name));
        AUTO_FD int parent = fd_take(&fd);
        if (mkdirat(parent, part, 0755) == 0 || errno == EEXIST)
            fd = openat(parent, part, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        error_fill(err, ERROR_INVALID_REQUEST, "%s lies under a link or a file.", path);
    else if (fd < 0)
        error_fill_errno(err, "unpack %s", path);
    return fd_take(&fd);
}

static bool unpack_content(struct archive *archive, struct archive_entry *entry, int fd,
                           struct tree_tally *tally, struct error *err)
{
    const char *path = archive_entry_pathname(entry);
    const void *block;
    size_t size;
    la_int64_t offset;
    for (int status;
         (status = archive_read_data_block(archive, &block, &size, &offset)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK || offset < 0)
            return fail_read(archive, err);
        /* A hole's neighbour takes up a whole page, however short it is. */
        bool after_hole = offset != lseek(fd, 0, SEEK_CUR);
        if (!tree_admit_bytes(tally, path, size + (after_hole ? 4 * KIB : 0), err))
            return false;
        if (lseek(fd, offset, SEEK_SET) < 0 || !fd_write_all(fd, block, size))
            return error_errno(err, "unpack %s", path);
    }
    return lseek(fd, 0, SEEK_END) >= archive_entry_size(entry) ||
           ftruncate(fd, archive_entry_size(entry)) == 0 || error_errno(err, "unpack %s", path);
}

static bool unpack_file(struct archive *archive, struct archive_entry *entry, int parent,
                        const char *name, struct tree_tally *tally, struct error *err)
{
    /* A file that is too large is refused before it is written. */
    struct tree_tally ahead = *tally;
    if (archive_entry_sparse_count(entry) == 0 &&
        !tree_admit_bytes(&ahead, archive_entry_pathname(entry),
                          (uint64_t)archive_entry_size(entry), err))
        return false;
    mode_t mode = (archive_entry_perm(entry) & 0777) | 0600;
    AUTO_FD int fd = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return error_errno(err, "unpack %s", name);
    if (!unpack_content(archive, entry, fd, tally, err))
        return false;
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = archive_entry_mtime(entry)}};
    futimens(fd, times);
    return true;
}

static bool unpack_hard_link(int dir_fd, const char *path, const char *target,
                             struct tree_tally *tally, struct error *err)
{
    AUTO_FREE char *clean = path_clean(target);
    if (!clean)
        return refuse(err, "%s is a link that leads outside, to %s.", path, target);
    const char *old_name, *name;
    AUTO_FD int old_parent = open_parent(dir_fd, clean, &old_name, err);
    struct stat status;
    if (old_parent < 0 || fstatat(old_parent, old_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISREG(status.st_mode))
        return refuse(err, "%s is a hard link to %s, which is no file before it.", path, target);
    if (!tree_admit(tally, path, NULL, err))
        return false;
    AUTO_FD int parent = open_parent(dir_fd, path, &name, err);
    return parent >= 0 && (linkat(old_parent, old_name, parent, name, 0) == 0 ||
                           error_errno(err, "unpack %s", path));
}

static bool unpack_entry(struct archive *archive, struct archive_entry *entry, int dir_fd,
                         struct tree_tally *tally, struct error *err)
{
    const char *given = archive_entry_pathname(entry);
    AUTO_FREE char *path = given ? path_clean(given) : NULL;
    if (!path)
        return refuse(err, "the name \"%s\" is absolute or has \"..\" in it.", given ? given : "");
    if (archive_entry_hardlink(entry))
        return unpack_hard_link(dir_fd, path, archive_entry_hardlink(entry), tally, err);
    mode_t type = archive_entry_filetype(entry);
    const char *link = type == AE_IFLNK ? archive_entry_symlink(entry) : NULL;
    if (type != AE_IFREG && type != AE_IFDIR && !link)
        return refuse(err, "%s is a device, pipe or socket. Remove it.", path);
    if (!tree_admit(tally, path, link, err))
        return false;

    const char *name;
    AUTO_FD int parent = open_parent(dir_fd, path, &name, err);
    if (parent < 0)
        return false;
    if (type == AE_IFDIR)
        return !*name || mkdirat(parent, name, 0755) == 0 || errno == EEXIST ||
               error_errno(err, "unpack %s", path);
    unlinkat(parent, name, 0); /* as with tar, a later entry replaces an earlier one */
    if (link)
        return symlinkat(link, parent, name) == 0 || error_errno(err, "unpack %s", path);
    return unpack_file(archive, entry, parent, name, tally, err);
}

static bool unpack_all(struct archive *archive, int dir_fd, struct error *err)
{
    struct tree_tally tally = {0};
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_read(archive, err);
        if (!unpack_entry(archive, entry, dir_fd, &tally, err))
            return false;
    }
    return true;
}

bool archive_unpack(int in_fd, int dir_fd, struct error *err)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct archive *archive = xcheck(archive_read_new());
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip_seekable(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_bzip2(archive);
    bool unpacked = archive_read_open_fd(archive, in_fd, BLOCK_BYTES) == ARCHIVE_OK
                        ? unpack_all(archive, dir_fd, err)
                        : fail_read(archive, err);
    archive_read_free(archive);
    return unpacked;
}
