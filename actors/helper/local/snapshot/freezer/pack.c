#include "actors/helper/local/snapshot/freezer/pack.h"

#include <dirent.h>
#include <errno.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_PACKED_LEVELS 500

/* The run is a header, the files' content, the entries, and the texts to which they point. An entry
 * comes before all that it holds, and the first is the folder itself. */
struct header {
    off_t index_at;
    size_t entries_size, texts_size;
};

struct entry {
    struct stat status;
    size_t parent, name, target, attributes, attributes_size;
    off_t content_at; /* of runs, each followed by its bytes; the last is empty */
};

struct run {
    off_t offset, size;
};

struct pack {
    int fd;
    struct buf entries, texts;
    json_t *contents; /* where that of each file with several names is, by its inode */
};

static void pack_free(struct pack *pack)
{
    buf_free(&pack->entries);
    buf_free(&pack->texts);
    json_decref(pack->contents);
}

#define AUTO_PACK __attribute__((cleanup(pack_free)))

static bool copy_bytes(int from_fd, off_t *at, int to_fd, off_t size)
{
    for (off_t end = *at + size; *at < end;)
        if (sendfile(to_fd, from_fd, at, (size_t)(end - *at)) <= 0)
            return false;
    return true;
}

static size_t add_text(struct pack *pack, const char *text)
{
    size_t at = pack->texts.size;
    buf_add(&pack->texts, text, strlen(text) + 1);
    return at;
}

/* Each is its name, its size and its bytes. */
static bool add_attributes(struct pack *pack, struct entry *entry, int fd)
{
    static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    ssize_t listed = flistxattr(fd, names, sizeof(names));
    entry->attributes = pack->texts.size;
    for (const char *name = names; name < names + listed; name += strlen(name) + 1) {
        if (text_starts(name, "security.")) /* the host's to give */
            continue;
        ssize_t size = fgetxattr(fd, name, value, sizeof(value));
        if (size < 0)
            return false;
        add_text(pack, name);
        buf_add(&pack->texts, &size, sizeof(size));
        buf_add(&pack->texts, value, (size_t)size);
    }
    entry->attributes_size = pack->texts.size - entry->attributes;
    return listed >= 0 || errno == ENOTSUP;
}

static bool add_content(struct pack *pack, struct entry *entry, int fd)
{
    AUTO_FREE char *inode = xformat("%ju", (uintmax_t)entry->status.st_ino);
    if ((entry->content_at = json_get_int(pack->contents, inode, 0)))
        return true;
    entry->content_at = lseek(pack->fd, 0, SEEK_CUR);
    if (entry->status.st_nlink > 1)
        JSON_PUT(pack->contents, {inode, json_integer(entry->content_at)});
    for (off_t at = 0; (at = lseek(fd, at, SEEK_DATA)) >= 0;) {
        struct run run = {at, lseek(fd, at, SEEK_HOLE) - at};
        if (!fd_write_all(pack->fd, &run, sizeof(run)) || !copy_bytes(fd, &at, pack->fd, run.size))
            return false;
    }
    return errno == ENXIO && fd_write_all(pack->fd, &(struct run){0}, sizeof(struct run));
}

static bool add_entry(struct pack *pack, int dir_fd, const char *name, size_t parent, int level,
                      struct error *err);

static bool add_children(struct pack *pack, int *fd, int level, struct error *err)
{
    size_t index = pack->entries.size / sizeof(struct entry) - 1;
    if (level == LIMIT_PACKED_LEVELS)
        return error_set(err, ERROR_FAILED, "its folders are nested deeper than %d",
                         LIMIT_PACKED_LEVELS);
    DIR *folder = xcheck(fdopendir(fd_take(fd)));
    bool added = true;
    for (const struct dirent *it; added && (it = readdir(folder));)
        added = text_is(it->d_name, ".") || text_is(it->d_name, "..") ||
                add_entry(pack, dirfd(folder), it->d_name, index, level + 1, err);
    closedir(folder);
    return added;
}

static bool add_entry(struct pack *pack, int dir_fd, const char *name, size_t parent, int level,
                      struct error *err)
{
    static char target[PATH_MAX];
    struct entry entry = {.parent = parent, .name = add_text(pack, name)};
    bool added = fstatat(dir_fd, name, &entry.status, AT_SYMLINK_NOFOLLOW) == 0;
    mode_t mode = entry.status.st_mode;
    AUTO_FD int fd = -1;
    if (added && S_ISLNK(mode)) {
        ssize_t size = readlinkat(dir_fd, name, target, sizeof(target) - 1);
        added = size >= 0;
        target[MAX(size, 0)] = '\0';
        entry.target = add_text(pack, target);
    } else if (added && (S_ISREG(mode) || S_ISDIR(mode))) {
        fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_NOATIME | O_NONBLOCK | O_CLOEXEC);
        added = fd >= 0 && add_attributes(pack, &entry, fd) &&
                (S_ISDIR(mode) || add_content(pack, &entry, fd));
    }
    if (!added)
        return error_errno(err, "keep the file %s", name);
    buf_add(&pack->entries, &entry, sizeof(entry));
    return !S_ISDIR(mode) || add_children(pack, &fd, level, err);
}

bool pack_write(const char *folder, int fd, struct error *err)
{
    AUTO_PACK struct pack pack = {fd, .contents = json_object()};
    off_t start = lseek(fd, sizeof(struct header), SEEK_CUR) - (off_t)sizeof(struct header);
    if (!add_entry(&pack, AT_FDCWD, folder, 0, 0, err))
        return false;
    struct header header = {lseek(fd, 0, SEEK_CUR), pack.entries.size, pack.texts.size};
    return (fd_write_all(fd, pack.entries.data, pack.entries.size) &&
            fd_write_all(fd, pack.texts.data, pack.texts.size) &&
            pwrite(fd, &header, sizeof(header), start) == sizeof(header)) ||
           error_errno(err, "write the computer's files");
}

/* All is first made side by side, in the order of the inodes, and only then moved into place. */
struct unpacking {
    const struct pack *pack;
    const struct entry *entries;
    int top_fd;
    char prefix[17];
    ino_t last_inode;
};

struct draft_name {
    char text[NAME_MAX + 64];
};

static struct draft_name draft_name(const struct unpacking *unpacking, const struct entry *entry)
{
    struct draft_name name = {"."};
    if (entry != unpacking->entries)
        snprintf(name.text, sizeof(name.text), "%s%td", unpacking->prefix,
                 entry - unpacking->entries);
    return name;
}

/* A tmpfs counts its inodes up, and never gives a number twice. */
static bool use_up_inodes(struct unpacking *unpacking, ino_t wanted)
{
    for (; unpacking->last_inode + 1 < wanted; unpacking->last_inode++) {
        AUTO_FD int fd = openat(unpacking->top_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
        if (fd < 0)
            return false;
    }
    unpacking->last_inode = wanted;
    return true;
}

static bool make_file(const struct unpacking *unpacking, const struct entry *entry,
                      const char *name)
{
    AUTO_FD int fd = openat(unpacking->top_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct run run;
    for (off_t at = entry->content_at;
         fd >= 0 && pread(unpacking->pack->fd, &run, sizeof(run), at) == sizeof(run);) {
        if (run.size == 0)
            return ftruncate(fd, entry->status.st_size) == 0;
        at += (off_t)sizeof(run);
        if (lseek(fd, run.offset, SEEK_SET) < 0 ||
            !copy_bytes(unpacking->pack->fd, &at, fd, run.size))
            break;
    }
    return false;
}

static bool make_entry(struct unpacking *unpacking, const struct entry *entry,
                       const struct entry *previous)
{
    const struct stat *status = &entry->status;
    const struct draft_name name = draft_name(unpacking, entry);
    int top_fd = unpacking->top_fd;
    if (status->st_ino == previous->status.st_ino)
        return linkat(top_fd, draft_name(unpacking, previous).text, top_fd, name.text, 0) == 0;
    if (!use_up_inodes(unpacking, status->st_ino))
        return false;
    if (S_ISREG(status->st_mode))
        return make_file(unpacking, entry, name.text);
    if (S_ISDIR(status->st_mode))
        return mkdirat(top_fd, name.text, 0700) == 0;
    if (S_ISLNK(status->st_mode))
        return symlinkat(unpacking->pack->texts.data + entry->target, top_fd, name.text) == 0;
    return mknodat(top_fd, name.text, status->st_mode, status->st_rdev) == 0;
}

static bool set_attributes(const struct unpacking *unpacking, const struct entry *entry,
                           const char *name)
{
    if (entry->attributes_size == 0)
        return true;
    AUTO_FD int fd = openat(unpacking->top_fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    const char *at = unpacking->pack->texts.data + entry->attributes;
    for (const char *end = at + entry->attributes_size; at < end;) {
        ssize_t size;
        const char *value = at + strlen(at) + 1 + sizeof(size);
        memcpy(&size, value - sizeof(size), sizeof(size));
        if (fsetxattr(fd, at, value, (size_t)size, 0) < 0)
            return false;
        at = value + size;
    }
    return true;
}

static bool finish_entry(const struct unpacking *unpacking, const struct entry *entry)
{
    const struct stat *status = &entry->status;
    const struct draft_name name = draft_name(unpacking, entry);
    int top_fd = unpacking->top_fd;
    if (fchownat(top_fd, name.text, status->st_uid, status->st_gid, AT_SYMLINK_NOFOLLOW) < 0 ||
        !set_attributes(unpacking, entry, name.text) ||
        (!S_ISLNK(status->st_mode) &&
         fchmodat(top_fd, name.text, status->st_mode & ALLPERMS, 0) < 0) ||
        utimensat(top_fd, name.text, (struct timespec[]){status->st_atim, status->st_mtim},
                  AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    AUTO_FREE char *place =
        xformat("%s/%s", draft_name(unpacking, &unpacking->entries[entry->parent]).text,
                unpacking->pack->texts.data + entry->name);
    return entry == unpacking->entries || renameat(top_fd, name.text, top_fd, place) == 0;
}

static int compare_inodes(const void *left, const void *right)
{
    ino_t a = (*(const struct entry *const *)left)->status.st_ino;
    ino_t b = (*(const struct entry *const *)right)->status.st_ino;
    return (a > b) - (a < b);
}

static bool read_part(int fd, struct buf *part, size_t size)
{
    while (part->size < size)
        if (fd_read_some(fd, part, size - part->size) <= 0)
            return false;
    return true;
}

bool pack_read(int fd, const char *folder, struct error *err)
{
    struct header header;
    AUTO_PACK struct pack pack = {fd};
    if (read(fd, &header, sizeof(header)) != sizeof(header) ||
        lseek(fd, header.index_at, SEEK_SET) < 0 || header.entries_size == 0 ||
        !read_part(fd, &pack.entries, header.entries_size) ||
        !read_part(fd, &pack.texts, header.texts_size))
        return error_set(err, ERROR_FAILED, "the computer's files end too soon");
    AUTO_FD int top_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const struct entry *entries = (const void *)pack.entries.data;
    struct unpacking unpacking = {&pack, entries, top_fd, .last_inode = entries->status.st_ino};
    text_random_hex(unpacking.prefix, sizeof(unpacking.prefix) - 1);
    size_t count = header.entries_size / sizeof(*entries);
    AUTO_FREE const struct entry **order = xalloc(count * sizeof(const struct entry *));
    for (size_t i = 0; i < count; i++)
        order[i] = &entries[i];
    qsort(order + 1, count - 1, sizeof(const struct entry *), compare_inodes);
    bool made = true;
    for (size_t i = 1; made && i < count; i++)
        made = make_entry(&unpacking, order[i], order[i - 1]);
    /* Backwards, since a tmpfs lists its newest name first. */
    for (size_t i = count; made && i-- > 0;)
        made = finish_entry(&unpacking, &entries[i]);
    return made || error_errno(err, "put the computer's files back");
}
