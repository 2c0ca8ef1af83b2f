#include "actors/transfer/copy.h"

#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/file.h"
#include "actors/runtime/listing.h"
#include "actors/transfer/host.h"
#include "actors/transfer/remote.h"
#include "proto/limits.h"
#include "proto/path.h"
#include "proto/text.h"

struct copy {
    const char *from, *to;
    struct buf listing, chunk;
    json_t *result;
    json_int_t files, bytes;
};

typedef bool copy_item_fn(struct copy *copy, const struct listing_item *item, struct error *err);

static void copy_free(struct copy *copy)
{
    buf_free(&copy->listing);
    buf_free(&copy->chunk);
}

#define AUTO_COPY __attribute__((cleanup(copy_free)))

static bool leave_out(struct copy *copy, const char *path, const char *reason)
{
    json_t *list = json_object_get(copy->result, "left_out");
    if (json_array_size(list) < LIMIT_LEFT_OUT)
        json_array_append_new(list, json_pack("{soss}", "path", json_text(path), "reason", reason));
    json_object_set_new(copy->result, "left_out_count",
                        json_integer(json_get_int(copy->result, "left_out_count", 0) + 1));
    return true;
}

static bool copy_items(struct copy *copy, copy_item_fn *copy_item, struct error *err)
{
    json_object_update_missing_new(copy->result,
                                   json_pack("{s[]si}", "left_out", "left_out_count", 0));
    struct listing_item item;
    for (size_t offset = 0; listing_next(&copy->listing, &offset, &item);) {
        if (!*item.path && item.kind == LISTING_LINK)
            return error_set(
                err, ERROR_INVALID_REQUEST,
                "it is a link, to %.500s, and no link is followed; name the file itself",
                item.target);
        if (!*item.path && item.kind == LISTING_SPECIAL)
            return error_set(err, ERROR_INVALID_REQUEST, "it is neither a file nor a folder");
        if (item.kind == LISTING_SPECIAL)
            leave_out(copy, item.path, "socket, pipe or device");
        else if (!copy_item(copy, &item, err))
            return false;
        copy->files += item.kind == LISTING_FILE;
        copy->bytes += (json_int_t)item.size;
    }
    json_object_update_new(copy->result,
                           json_pack("{sIsI}", "files", copy->files, "bytes", copy->bytes));
    return true;
}

static bool refuse_changed(const char *path, struct error *err)
{
    return error_set(err, ERROR_FAILED, "%s changed while it was copied; try again", path);
}

static bool fetch_file(struct copy *copy, const struct listing_item *item, const char *to,
                       struct error *err)
{
    AUTO_FREE char *from = listing_join(copy->from, item->path);
    AUTO_FD int fd =
        open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, item->mode & S_IXUSR ? 0755 : 0644);
    if (fd < 0)
        return error_errno(err, "write %s", item->path);
    for (size_t offset = 0; offset < item->size; offset += copy->chunk.size) {
        size_t size = MIN(item->size - offset, LIMIT_CHUNK_BYTES);
        AUTO_FREE char *query = xformat("&offset=%zu&size=%zu", offset, size);
        const struct remote_call call = {"read", from, query, .reply = &copy->chunk,
                                         .reply_limit = size};
        if (!remote_call(&call, err))
            return false;
        if (copy->chunk.size != size)
            return refuse_changed(from, err);
        if (!fd_write_all(fd, copy->chunk.data, size))
            return error_errno(err, "write %s on the host", *item->path ? item->path : "it");
    }
    return true;
}

/* The listing was checked, so every folder on the way is one that we made. */
static bool fetch_item(struct copy *copy, const struct listing_item *item, struct error *err)
{
    AUTO_FREE char *to = listing_join(copy->to, item->path);
    if (item->kind == LISTING_FILE)
        return fetch_file(copy, item, to, err);
    if (item->kind == LISTING_LINK && !path_link_stays_inside(item->path, item->target))
        return leave_out(copy, item->path, "link out of the folder");
    int made = item->kind == LISTING_LINK ? symlink(item->target, to) : mkdir(to, 0755);
    return made == 0 || error_errno(err, "write %s", item->path);
}

bool copy_from_computer(const char *from, const char *to, json_t *result, struct error *err)
{
    AUTO_COPY struct copy copy = {.from = from, .to = to, .result = result};
    const struct remote_call list = {"list", from, .reply = &copy.listing,
                                     .reply_limit = LIMIT_LISTING_BYTES};
    return remote_call(&list, err) && listing_check(&copy.listing, err) &&
           copy_items(&copy, fetch_item, err);
}

static bool put(const struct listing_item *item, size_t offset, const char *bytes, size_t size,
                struct error *err)
{
    AUTO_FREE char *query = xformat("&kind=%c&mode=%u&offset=%zu", item->kind, item->mode, offset);
    return remote_call(&(struct remote_call){"put", item->path, query, bytes, .body_size = size},
                       err);
}

static bool send_item(struct copy *copy, const struct listing_item *item, struct error *err)
{
    if (item->kind != LISTING_FILE)
        return put(item, 0, item->target, strlen(item->target), err);
    AUTO_FREE char *from = listing_join(copy->from, item->path);
    AUTO_FD int fd = open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    size_t offset = 0;
    do {
        size_t size = MIN(item->size - offset, LIMIT_CHUNK_BYTES);
        buf_truncate(&copy->chunk, 0);
        ssize_t got = fd < 0 ? -1 : fd_read_some(fd, &copy->chunk, size);
        if (got < 0)
            return error_errno(err, "read %s", from);
        if (got == 0 && size > 0)
            return refuse_changed(from, err);
        if (!put(item, offset, copy->chunk.data, copy->chunk.size, err))
            return false;
        offset += copy->chunk.size;
    } while (offset < item->size);
    return true;
}

static size_t total_bytes(const struct buf *listing)
{
    struct listing_item item;
    size_t total = 0;
    for (size_t offset = 0; listing_next(listing, &offset, &item);)
        total += item.size;
    return total;
}

/* A destination that ends in a slash is meant as a folder, so no file may take that name. */
static bool fits_destination(const char *copied, const char *given, struct error *err)
{
    struct stat status;
    return !text_ends(given, "/") || stat(copied, &status) < 0 || S_ISDIR(status.st_mode) ||
           error_set(err, ERROR_INVALID_REQUEST,
                     "%.300s names a folder; name the file itself, inside it", given);
}

static bool copy_in(const char *host_path, const char *computer_path, json_t *result,
                    struct error *err)
{
    AUTO_FREE char *from = host_source(host_path, err);
    AUTO_FREE char *to = remote_path(computer_path);
    AUTO_COPY struct copy copy = {.from = from, .to = to, .result = result};
    if (!from || !fits_destination(from, computer_path, err) ||
        !listing_make(from, &copy.listing, err))
        return false;
    json_object_set_new(result, "host_path", json_text(from));
    AUTO_FREE char *query = xformat("&size=%zu", total_bytes(&copy.listing));
    bool copied = remote_call(&(struct remote_call){"begin", to, .query = query}, err) &&
                  copy_items(&copy, send_item, err) &&
                  remote_call(&(struct remote_call){"commit", .path = to}, err);
    if (!copied)
        remote_discard();
    return copied;
}

static bool copy_out(const char *host_path, const char *from, json_t *result, struct error *err)
{
    AUTO_DRAFT struct host_draft draft = {0};
    if (!host_draft_open(&draft, host_path, err))
        return false;
    json_object_set_new(result, "host_path", json_text(draft.path));
    return copy_from_computer(from, draft.top, result, err) &&
           fits_destination(draft.top, host_path, err) && host_draft_commit(&draft, err);
}

bool copy_run(const json_t *order, json_t *result, struct error *err)
{
    const json_t *arguments = json_object_get(order, "arguments");
    const char *host_path = json_get_text(arguments, "host_path", "");
    const char *computer_path = json_get_text(arguments, "computer_path", "");
    AUTO_FREE char *inside = remote_path(computer_path);
    bool in = text_is(json_get_text(arguments, "direction", NULL), "in");
    json_copy_member(result, arguments, "direction");
    json_object_set_new(result, "computer_path", json_text(inside));
    return (in ? copy_in(host_path, computer_path, result, err)
               : copy_out(host_path, inside, result, err)) ||
           error_prefix(err, "Cannot copy %.300s", in ? host_path : inside);
}
