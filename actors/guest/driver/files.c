#include "actors/guest/driver/files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <event2/keyvalq_struct.h>

#include "actors/guest/driver/snapshot.h"
#include "actors/guest/protocol/reply.h"
#include "actors/runtime/file.h"
#include "actors/runtime/listing.h"
#include "actors/runtime/walk.h"
#include "proto/text.h"

struct request {
    struct evkeyvalq query;
    const char *path;
    const char *body;
    size_t body_size;
    struct buf reply;
};

/* A hidden folder, and in it the file or folder that is being made. */
static struct {
    char *folder, *top;
} draft;

static const char *text_of(const struct request *request, const char *name)
{
    const char *text = evhttp_find_header(&request->query, name);
    return text ? text : "";
}

static uint64_t number_of(const struct request *request, const char *name)
{
    return strtoull(text_of(request, name), NULL, 10);
}

static bool serve_list(struct request *request, struct error *err)
{
    return listing_make(request->path, &request->reply, err);
}

static bool serve_read(struct request *request, struct error *err)
{
    size_t size = MIN(number_of(request, "size"), LIMIT_CHUNK_BYTES);
    AUTO_FD int fd = open(request->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1
                         : pread(fd, buf_reserve(&request->reply, size), size,
                                 (off_t)number_of(request, "offset"));
    if (got < 0)
        return error_errno(err, "read %s", request->path);
    buf_commit(&request->reply, (size_t)got);
    return true;
}

static bool serve_discard(UNUSED struct request *request, struct error *err)
{
    AUTO_FREE char *folder = TAKE(draft.folder);
    free(TAKE(draft.top));
    return !folder || file_remove_tree(AT_FDCWD, folder, err);
}

static bool make_draft(const char *parent, struct error *err)
{
    serve_discard(NULL, NULL);
    AUTO_FREE char *folder = xformat("%s/.carrel-draft-XXXXXX", parent);
    if (!mkdtemp(folder))
        return error_errno(err, "write in %s", *parent ? parent : "/");
    draft.top = xformat("%s/top", folder);
    draft.folder = TAKE(folder);
    return true;
}

static bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A folder that is merged into takes the draft itself: it may be a mount, as the home is. */
static bool serve_begin(struct request *request, struct error *err)
{
    AUTO_FREE char *parent = xstrdup(request->path);
    for (char *slash; !folder_exists(parent) && (slash = strrchr(parent, '/'));)
        *slash = '\0';
    struct statvfs disk;
    if (!make_draft(parent, err))
        return false;
    uint64_t size = number_of(request, "size");
    if (statvfs(draft.folder, &disk) < 0 || disk.f_blocks == 0 ||
        size <= disk.f_bavail * disk.f_frsize)
        return true;
    return error_set(err, ERROR_LIMIT_EXCEEDED,
                     "it needs %zu MiB, but the computer's disk is capped, and %s has %zu MiB free",
                     (size_t)(size + MIB - 1) / MIB, parent, disk.f_bavail * disk.f_frsize / MIB);
}

static bool write_chunk(const char *path, const struct request *request, mode_t mode)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, mode);
    return fd >= 0 && lseek(fd, (off_t)number_of(request, "offset"), SEEK_SET) >= 0 &&
           fd_write_all(fd, request->body, request->body_size);
}

static bool serve_put(struct request *request, struct error *err)
{
    AUTO_FREE char *clean = path_clean(request->path);
    if (!draft.top || !clean)
        return error_set(err, ERROR_INVALID_ARGUMENT, "put needs a draft, and a path inside it");
    AUTO_FREE char *path = listing_join(draft.top, clean);
    AUTO_FREE char *target = NULL;
    mode_t mode = (mode_t)number_of(request, "mode") & ACCESSPERMS;
    bool made;
    switch (text_of(request, "kind")[0]) {
    case LISTING_FOLDER:
        made = mkdir(path, mode | S_IRWXU) == 0;
        break;
    case LISTING_LINK:
        target = xstrndup(request->body, request->body_size);
        made = symlink(target, path) == 0;
        break;
    default:
        made = write_chunk(path, request, mode | S_IRUSR | S_IWUSR);
    }
    return made || error_errno(err, "write %s", *clean ? clean : "it");
}

/* It is run twice, and first moves nothing, so that a clash is found before any file has moved. */
static bool merge(const char *from, const char *to, bool moving, struct error *err)
{
    struct stat source, there;
    bool is_folder = lstat(from, &source) == 0 && S_ISDIR(source.st_mode);
    bool exists = stat(to, &there) == 0, onto_folder = exists && S_ISDIR(there.st_mode);
    if (exists && is_folder != onto_folder)
        return error_set(err, ERROR_INVALID_ARGUMENT,
                         onto_folder ? "%s is a folder; name the file itself, inside it"
                                     : "%s is a file, which a folder cannot replace",
                         to);
    if (!onto_folder)
        return !moving || rename(from, to) == 0 || error_errno(err, "write %s", to);
    AUTO_WORDS struct words names = {0};
    bool merged = file_list(AT_FDCWD, from, &names, err);
    for (size_t i = 0; merged && i < names.count; i++) {
        AUTO_FREE char *inner_from = listing_join(from, names.items[i]);
        AUTO_FREE char *inner_to = listing_join(to, names.items[i]);
        merged = merge(inner_from, inner_to, moving, err);
    }
    return merged;
}

static bool serve_commit(struct request *request, struct error *err)
{
    if (!draft.top)
        return error_set(err, ERROR_INVALID_ARGUMENT, "there is no draft to commit");
    return merge(draft.top, request->path, false, err) &&
           walk_make_parents("/", request->path, err) &&
           merge(draft.top, request->path, true, err) && serve_discard(NULL, err);
}

static bool serve_snapshot(struct request *request, struct error *err)
{
    json_auto_t *params = json_parse(request->body, request->body_size);
    if (!make_draft("/tmp", err))
        return false;
    json_auto_t *answer = snapshot_take(json_object_get(params, "paths"), draft.top, err);
    if (!answer)
        return false;
    json_object_set_new(answer, "folder", json_text(draft.top));
    json_write(&request->reply, answer);
    return true;
}

static const struct operation {
    const char *name;
    bool (*serve)(struct request *request, struct error *err);
} operations[] = {
    {"list", serve_list},     {"read", serve_read},         {"begin", serve_begin},
    {"put", serve_put},       {"snapshot", serve_snapshot}, {"discard", serve_discard},
    {"commit", serve_commit},
};

void files_serve(struct exchange *exchange)
{
    if (!reply_needs_verb(exchange, "POST"))
        return;
    struct request request = {0};
    struct error err = {ERROR_TARGET_UNAVAILABLE, "there is no such operation on files"};
    evhttp_parse_query_str(exchange_query(exchange) ? exchange_query(exchange) : "",
                           &request.query);
    request.path = text_of(&request, "path");
    request.body = exchange_body(exchange, &request.body_size);
    bool served = false;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (text_is(exchange_path(exchange) + strlen(FILES_PATH), operations[i].name))
            served = operations[i].serve(&request, &err);
    /* A path that cannot be read or written is the caller's to correct. */
    if (err.code == ERROR_FAILED || err.code == ERROR_INVALID_REQUEST)
        err.code = errno == ENOSPC ? ERROR_LIMIT_EXCEEDED : ERROR_INVALID_ARGUMENT;
    if (served)
        exchange_reply(exchange, HTTP_OK, "application/octet-stream", &request.reply);
    else
        reply_error(exchange, &err);
    buf_free(&request.reply);
    evhttp_clear_headers(&request.query);
}
