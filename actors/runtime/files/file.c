#include "actors/runtime/files/file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_JSON_FILE_BYTES (64 * MIB)

void fd_close(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(fd_take(fd));
    errno = cause;
}

int fd_take(int *fd)
{
    int value = *fd;
    *fd = -1;
    return value;
}

bool fd_pipe(int *read_fd, int *write_fd, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "make a pipe");
    *read_fd = ends[0];
    *write_fd = ends[1];
    return true;
}

int fd_from_bytes(const void *bytes, size_t size)
{
    AUTO_FD int fd = memfd_create("input", MFD_CLOEXEC);
    bool filled = fd >= 0 && fd_write_all(fd, bytes, size) && lseek(fd, 0, SEEK_SET) == 0;
    return filled ? fd_take(&fd) : -1;
}

void fd_set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

bool fd_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        ssize_t written = write(fd, (const char *)bytes + at, size - at);
        if (written < 0 && errno != EINTR)
            return false;
        at += (size_t)MAX(written, 0);
    }
    return true;
}

bool fd_write_json_line(int fd, const json_t *value)
{
    AUTO_BUF struct buf line = {0};
    json_write_line(&line, value);
    return fd_write_all(fd, line.data, line.size);
}

ssize_t fd_read_some(int fd, struct buf *out, size_t most)
{
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(out, most), most));
    buf_commit(out, (size_t)MAX(got, 0));
    return got;
}

bool file_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    AUTO_FD int fd = openat(dir_fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(err, "read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_FAILED, "%s is not a regular file", path);

    /* The size is only a hint: files under /proc report none. */
    size_t start = out->size;
    size_t step = MAX(MIN((size_t)status.st_size, limit) + 1, 4 * KIB);
    for (ssize_t got; (got = fd_read_some(fd, out, step)) != 0; step = 4 * KIB) {
        if (got < 0)
            return error_errno(err, "read %s", path);
        if (out->size - start > limit)
            return error_set(err, ERROR_FAILED, "%s is over the limit of %zu bytes", path, limit);
    }
    return true;
}

bool file_write(int dir_fd, const char *path, const void *bytes, size_t size, mode_t mode,
                struct error *err)
{
    char suffix[9];
    text_random_hex(suffix, sizeof(suffix) - 1);
    const char *slash = strrchr(path, '/');
    int folder_size = slash ? (int)(slash - path) + 1 : 0;
    AUTO_FREE char *draft = xformat("%.*s.draft-%s", folder_size, path, suffix);

    AUTO_FD int fd = openat(dir_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0 && fd_write_all(fd, bytes, size) && renameat(dir_fd, draft, dir_fd, path) == 0)
        return true;
    error_fill_errno(err, "write %s", path);
    unlinkat(dir_fd, draft, 0);
    return false;
}

static bool rename_new(const char *draft, const char *path)
{
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return true;
    bool lacks_flag = errno == EINVAL; /* as on NFS */
    if (lacks_flag && file_exists(AT_FDCWD, path)) {
        errno = EEXIST;
        return false;
    }
    return lacks_flag && rename(draft, path) == 0;
}

bool file_rename_new(const char *draft, const char *path)
{
    /* To move a folder is to write its "..". */
    struct stat status;
    if (lstat(draft, &status) < 0 || !S_ISDIR(status.st_mode) || (status.st_mode & S_IWUSR))
        return rename_new(draft, path);
    bool moved = chmod(draft, status.st_mode | S_IWUSR) == 0 && rename_new(draft, path);
    int cause = errno;
    chmod(moved ? path : draft, status.st_mode);
    errno = cause;
    return moved;
}

json_t *file_read_json(int dir_fd, const char *path, struct error *err)
{
    AUTO_BUF struct buf content = {0};
    if (!file_read(dir_fd, path, LIMIT_JSON_FILE_BYTES, &content, err))
        return NULL;
    json_t *value = json_parse(content.data, content.size);
    if (!value)
        error_fill(err, ERROR_FAILED, "%s is not JSON", path);
    return value;
}

bool file_write_json(int dir_fd, const char *path, const json_t *value, struct error *err)
{
    AUTO_BUF struct buf content = {0};
    json_write_line(&content, value);
    return file_write(dir_fd, path, content.data, content.size, 0644, err);
}

bool file_write_document(int dir_fd, const char *path, const json_t *value, struct error *err)
{
    AUTO_BUF struct buf content = {0};
    json_write_indented(&content, value);
    return file_write(dir_fd, path, content.data, content.size, 0644, err);
}

bool file_read_json_lines(int dir_fd, const char *path, void (*fn)(void *arg, json_t *line),
                          void *arg, struct error *err)
{
    AUTO_FD int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!file)
        return error_errno(err, "read %s", path);
    fd_take(&fd);
    AUTO_FREE char *text = NULL;
    size_t room = 0;
    for (ssize_t size; (size = getline(&text, &room, file)) > 0;) {
        json_auto_t *line = json_parse(text, (size_t)size);
        if (json_is_object(line))
            fn(arg, line);
    }
    fclose(file);
    return true;
}

bool file_exists(int dir_fd, const char *path)
{
    struct stat status;
    return fstatat(dir_fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool file_make_folders(int dir_fd, const char *path, mode_t mode, struct error *err)
{
    size_t size = strlen(path);
    for (size_t end = 1; end <= size; end++) {
        if (end < size && path[end] != '/')
            continue;
        AUTO_FREE char *folder = xstrndup(path, end);
        if (mkdirat(dir_fd, folder, mode) < 0 && errno != EEXIST)
            return error_errno(err, "make the folder %s", folder);
    }
    return true;
}

bool file_list(int dir_fd, const char *path, struct words *names, struct error *err)
{
    AUTO_FD int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return error_errno(err, "list %s", path);
    fd_take(&fd);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_is(entry->d_name, ".") && !text_is(entry->d_name, ".."))
            words_add(names, entry->d_name);
    closedir(folder);
    words_sort(names);
    return true;
}

bool file_remove_tree(int dir_fd, const char *path, struct error *err)
{
    struct stat status;
    if (fstatat(dir_fd, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT || error_errno(err, "remove %s", path);
    if (!S_ISDIR(status.st_mode))
        return unlinkat(dir_fd, path, 0) == 0 || errno == ENOENT ||
               error_errno(err, "remove %s", path);

    /* A folder that denies its owner cannot be emptied. */
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        (void)!fchmodat(dir_fd, path, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    AUTO_FD int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || error_errno(err, "remove %s", path);
    AUTO_WORDS struct words names = {0};
    bool emptied = file_list(fd, ".", &names, err);
    for (size_t i = 0; i < names.count; i++)
        emptied = file_remove_tree(fd, names.items[i], err) && emptied;
    return unlinkat(dir_fd, path, AT_REMOVEDIR) == 0 || errno == ENOENT ||
           (emptied && error_errno(err, "remove %s", path));
}
