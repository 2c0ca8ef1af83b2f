#include "actors/runtime/files/tree.h"

#include <errno.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/app/document.h"
#include "proto/limits.h"
#include "proto/path.h"
#include "proto/text.h"

struct walk {
    const char *const *skipped;
    tree_visit_fn *visit;
    void *arg;
    struct tree_tally tally;
};

bool tree_admit_bytes(struct tree_tally *tally, const char *path, uint64_t bytes, struct error *err)
{
    if (bytes > LIMIT_BUNDLE_BYTES - tally->bytes)
        return error_set(err, ERROR_INVALID_REQUEST, "%s takes it over the limit of %zu MiB.", path,
                         LIMIT_BUNDLE_BYTES / MIB);
    tally->bytes += bytes;
    return true;
}

bool tree_admit(struct tree_tally *tally, const char *path, const char *link, struct error *err)
{
    int depth = 1;
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    if (depth > LIMIT_BUNDLE_DEPTH)
        return error_set(err, ERROR_INVALID_REQUEST, "%.200s is over the limit of %d folders deep.",
                         path, LIMIT_BUNDLE_DEPTH);
    if (++tally->entries > LIMIT_BUNDLE_ENTRIES)
        return error_set(err, ERROR_INVALID_REQUEST, "it is over the limit of %d files.",
                         LIMIT_BUNDLE_ENTRIES);
    if (link && !path_link_stays_inside(path, link))
        return error_set(err, ERROR_INVALID_REQUEST,
                         "%s is a link that leads outside, to %s. Put the file itself there.", path,
                         link);
    return true;
}

int tree_open(int dir_fd, const char *path, int flags, struct error *err)
{
    struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    int fd;
    do /* EAGAIN: something on the host was renamed or mounted during a step through ".." */
        fd = (int)syscall(SYS_openat2, dir_fd, path, &how, sizeof(how));
    while (fd < 0 && errno == EAGAIN);
    int cause = errno;
    if (fd < 0 && cause == EXDEV)
        error_fill(err, ERROR_INVALID_REQUEST,
                   "%s is a link that leads outside. Put the file itself there.", path);
    else if (fd < 0 && cause == ENOENT)
        error_fill(err, ERROR_INVALID_REQUEST, "%s is missing.", path);
    else if (fd < 0)
        error_fill(err, ERROR_INVALID_REQUEST, "%s cannot be read: %s.", path, strerror(cause));
    errno = cause;
    return fd;
}

bool tree_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
    AUTO_FD int fd = tree_open(dir_fd, path, O_RDONLY, err);
    struct stat status;
    if (fd < 0)
        return false;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return error_set(err, ERROR_INVALID_REQUEST, "%s is not a regular file.", path);
    for (ssize_t got; (got = fd_read_some(fd, out, 16 * KIB)) != 0;) {
        if (got < 0)
            return error_errno(err, "read %s", path);
        if (out->size > limit)
            return error_set(err, ERROR_INVALID_REQUEST, "%s is over the limit of %zu bytes.", path,
                             limit);
    }
    return true;
}

json_t *tree_read_document(int dir_fd, const char *path, size_t limit, struct error *err)
{
    AUTO_BUF struct buf content = {0};
    if (!tree_read(dir_fd, path, limit, &content, err))
        return NULL;
    json_t *value = document_parse(content.data, content.size, err);
    if (!value)
        error_fill_prefix(err, "%s", path);
    return value;
}

static bool walk_folder(struct walk *walk, int dir_fd, const char *prefix, struct error *err);

static bool walk_entry(struct walk *walk, int dir_fd, const char *name, const char *path,
                       struct error *err)
{
    struct tree_entry entry = {.path = path, .fd = -1};
    char link[PATH_MAX] = {0};
    AUTO_FD int fd = -1;
    if (fstatat(dir_fd, name, &entry.status, AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(err, "read %s", path);
    mode_t mode = entry.status.st_mode;
    if (S_ISLNK(mode)) {
        if (readlinkat(dir_fd, name, link, sizeof(link) - 1) < 0)
            return error_errno(err, "read %s", path);
        entry.link = link;
    } else if (S_ISREG(mode) || S_ISDIR(mode)) {
        fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            return error_errno(err, "read %s", path);
        entry.fd = S_ISREG(mode) ? fd : -1;
    } else {
        return error_set(err, ERROR_INVALID_REQUEST, "%s is a device, pipe or socket. Remove it.",
                         path);
    }
    if (!tree_admit(&walk->tally, path, entry.link, err) || !walk->visit(walk->arg, &entry, err))
        return false;
    AUTO_FREE char *prefix = xformat("%s/", path);
    return !S_ISDIR(mode) || walk_folder(walk, fd, prefix, err);
}

static bool is_skipped(const struct walk *walk, const char *path)
{
    for (const char *const *skipped = walk->skipped; skipped && *skipped; skipped++)
        if (text_is(path, *skipped))
            return true;
    return false;
}

static bool walk_folder(struct walk *walk, int dir_fd, const char *prefix, struct error *err)
{
    AUTO_WORDS struct words names = {0};
    if (!file_list(dir_fd, ".", &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s%s", prefix, names.items[i]);
        if (!is_skipped(walk, path) && !walk_entry(walk, dir_fd, names.items[i], path, err))
            return false;
    }
    return true;
}

bool tree_walk(int dir_fd, const char *const *skipped, tree_visit_fn *visit, void *arg,
               struct error *err)
{
    struct walk walk = {.skipped = skipped, .visit = visit, .arg = arg};
    return walk_folder(&walk, dir_fd, "", err);
}

bool tree_copy_file(int from_fd, int dir_fd, const char *path, mode_t mode, struct error *err)
{
    AUTO_FD int fd = openat(dir_fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t sent = fd < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(fd, from_fd, NULL, GIB);
    return sent == 0 || error_errno(err, "copy %s", path);
}

static bool starts_with(int fd, const char magic[8])
{
    char start[8];
    return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
           memcmp(start, magic, sizeof(start)) == 0;
}

bool tree_is_litter(const struct tree_entry *entry)
{
    const char *slash = strrchr(entry->path, '/');
    const char *name = slash ? slash + 1 : entry->path;
    return entry->fd >= 0 &&
           ((text_starts(name, "._") && starts_with(entry->fd, "\0\5\26\7\0\2\0\0")) ||
            (text_is(name, ".DS_Store") && starts_with(entry->fd, "\0\0\0\1Bud1")));
}

struct copy {
    int to_fd;
    struct tree_tally tally;
};

static bool copy_entry(void *arg, const struct tree_entry *entry, struct error *err)
{
    struct copy *copy = arg;
    if (tree_is_litter(entry))
        return true;
    if (entry->fd >= 0)
        return tree_admit_bytes(&copy->tally, entry->path, (uint64_t)entry->status.st_size, err) &&
               tree_copy_file(entry->fd, copy->to_fd, entry->path,
                              entry->status.st_mode & S_IXUSR ? 0755 : 0644, err);
    int made = entry->link ? symlinkat(entry->link, copy->to_fd, entry->path)
                           : mkdirat(copy->to_fd, entry->path, 0755);
    return made == 0 || error_errno(err, "copy %s", entry->path);
}

bool tree_copy(int from_fd, int to_fd, const char *const *skipped, struct error *err)
{
    return tree_walk(from_fd, skipped, copy_entry, &(struct copy){to_fd}, err);
}
