#include "actors/judge/folder.h"

#include <errno.h>
#include <sys/stat.h>

#include "actors/judge/confine.h"
#include "actors/judge/limits.h"
#include "actors/judge/read/database.h"
#include "actors/runtime/files/file.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define LIMIT_FOLDER_DEPTH 100

struct folder_file {
    struct folder_file *next;
    char *path;
    struct document document;
};

enum finding {
    FOUND_NOTHING,
    FOUND_FILE,
    FOUND_TROUBLE,
};

#define trouble(err, ...) (error_fill(err, ERROR_FAILED, __VA_ARGS__), FOUND_TROUBLE)

bool folder_open(struct folder *folder, const json_t *order, const char *name, bool required,
                 struct error *err)
{
    const json_t *given = json_object_get(order, name);
    if (!required && (!given || json_is_null(given)))
        return true;
    size_t count = MAX(1, json_array_size(given));
    for (size_t i = 0; i < count; i++) {
        const char *path = json_plain_text(json_is_array(given) ? json_array_get(given, i) : given);
        if (!path || count > LIMIT_FOLDER_LAYERS)
            return error_set(err, ERROR_INVALID_REQUEST,
                             "%s must be a folder's path, or a list of 1 to %d of them.", name,
                             LIMIT_FOLDER_LAYERS);
        int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
            return error_errno(err, "open the folder %s, given as %s", path, name);
        folder->layers[folder->layer_count++] = fd;
    }
    return true;
}

void folder_close(struct folder *folder)
{
    while (folder->layer_count)
        fd_close(&folder->layers[--folder->layer_count]);
    while (folder->files) {
        AUTO_FREE struct folder_file *file = folder->files;
        folder->files = file->next;
        free(file->path);
        document_free(&file->document);
    }
}

static enum finding read_whole(int fd, struct buf *out, struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return trouble(err, "it is not a regular file");
    ssize_t size = 1;
    while (size > 0 && MAX(out->size, (size_t)status.st_size) <= LIMIT_JUDGED_BYTES)
        size = fd_read_some(fd, out, out->size ? 64 * KIB : (size_t)status.st_size + 1);
    if (size > 0)
        return trouble(err, "it is over %zu MiB", LIMIT_JUDGED_BYTES / MIB);
    return size == 0 ? FOUND_FILE : trouble(err, "it cannot be read (%s)", strerror(errno));
}

static enum finding read_below(int top_fd, const char *path, struct buf *out, struct error *err)
{
    AUTO_FREE char *parts = xstrdup(path);
    AUTO_FD int fd = -1;
    for (char *rest = parts; rest;) {
        const char *name = strsep(&rest, "/");
        int dir_fd = fd < 0 ? top_fd : fd;
        struct stat status;
        if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return errno == ENOENT ? FOUND_NOTHING
                                   : trouble(err, "it cannot be read (%s)", strerror(errno));
        if (S_ISLNK(status.st_mode))
            return trouble(err, "%s is a link, and links are not followed", rest ? name : "it");
        if (rest && !S_ISDIR(status.st_mode))
            return FOUND_NOTHING;
        if (!rest && !S_ISREG(status.st_mode))
            return trouble(err, "it is not a regular file");
        int next = openat(dir_fd, name,
                          O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY |
                              (rest ? O_DIRECTORY : 0));
        fd_close(&fd);
        if ((fd = next) < 0)
            return trouble(err, "it cannot be read (%s)", strerror(errno));
    }
    return read_whole(fd, out, err);
}

/* Looks from the top layer down to `*layer`, which it sets to the one that has the file. */
static enum finding read_file(const struct folder *folder, const char *path, size_t *layer,
                              struct buf *out, struct error *err)
{
    if (json_object_get(folder->unreadable, path))
        return trouble(err, "it could not be fetched (%s)",
                       json_get_text(folder->unreadable, path, "no reason was given"));
    for (size_t i = folder->layer_count; i-- > *layer;) {
        enum finding finding = read_below(folder->layers[i], path, out, err);
        if (finding != FOUND_NOTHING) {
            *layer = i;
            return finding;
        }
    }
    return FOUND_NOTHING;
}

/* One in a layer below the database belongs to an older database. */
static bool read_companion(const struct folder *folder, const char *path, const char *ending,
                           size_t layer, struct buf *out, struct error *err)
{
    AUTO_FREE char *name = xformat("%s%s", path, ending);
    return read_file(folder, name, &layer, out, err) != FOUND_TROUBLE ||
           error_prefix(err, "%s", name);
}

static bool load(const struct folder *folder, const char *path, struct document *document,
                 struct error *err)
{
    AUTO_BUF struct buf bytes = {0}, log = {0}, journal = {0};
    size_t layer = 0;
    enum finding finding = read_file(folder, path, &layer, &bytes, err);
    if (finding != FOUND_FILE)
        return finding == FOUND_NOTHING;
    if (document_is_database(&bytes) &&
        (!read_companion(folder, path, "-wal", layer, &log, err) ||
         !read_companion(folder, path, "-journal", layer, &journal, err)))
        return false;
    if (database_is_mid_write(&journal))
        return error_set(err, ERROR_FAILED, "it is a database in the middle of a write");
    document_read(document, path, &bytes, &log);
    return true;
}

struct document *folder_document(struct folder *folder, const char *path)
{
    struct error err = {0};
    bool is_safe = confine_turn_to(path, &err);
    for (struct folder_file *file = folder->files; file; file = file->next)
        if (text_is(file->path, path))
            return &file->document;
    struct folder_file *file = xalloc(sizeof(*file));
    *file = (struct folder_file){folder->files, xstrdup(path)};
    folder->files = file;
    if (!is_safe || !load(folder, path, &file->document, &err))
        document_spoil(&file->document, err.text);
    return &file->document;
}

bool folder_same_bytes(struct folder *one, struct folder *other, const char *path)
{
    AUTO_BUF struct buf first = {0}, second = {0};
    return confine_turn_to(path, NULL) &&
           read_file(one, path, &(size_t){0}, &first, NULL) == FOUND_FILE &&
           read_file(other, path, &(size_t){0}, &second, NULL) == FOUND_FILE &&
           first.size == second.size && !document_is_database(&first) &&
           memcmp(buf_text(&first), buf_text(&second), first.size) == 0;
}

static bool list_below(int dir_fd, const char *prefix, int depth, json_t *found, struct error *err)
{
    AUTO_WORDS struct words names = {0};
    if (depth > LIMIT_FOLDER_DEPTH)
        return error_set(err, ERROR_FAILED, "folders are nested too deep at %s", prefix);
    if (!file_list(dir_fd, ".", &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct stat status;
        if (*name == '.')
            continue;
        if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return error_errno(err, "read %s%s", prefix, name);
        AUTO_FREE char *path = xformat("%s%s%s", prefix, name, S_ISDIR(status.st_mode) ? "/" : "");
        if (S_ISREG(status.st_mode) && task_is_document(path))
            json_object_set_new_nocheck(found, path, json_true());
        if (!S_ISDIR(status.st_mode))
            continue;
        AUTO_FD int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
        if (fd < 0 ? !error_errno(err, "read %s", path)
                   : !list_below(fd, path, depth + 1, found, err))
            return false;
    }
    return true;
}

bool folder_list_documents(const struct folder *folder, struct words *paths, struct error *err)
{
    json_auto_t *found = json_object();
    for (size_t i = 0; i < folder->layer_count; i++)
        if (!list_below(folder->layers[i], "", 0, found, err))
            return false;
    const char *path;
    json_t *mark;
    json_object_foreach (found, path, mark)
        words_add(paths, path);
    words_sort(paths);
    return true;
}
