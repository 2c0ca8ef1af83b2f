#include "actors/transfer/keep.h"

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/listing.h"
#include "actors/runtime/files/shelf.h"
#include "actors/transfer/remote.h"

/* Repeats the call, which is told the offset, until it has no more. */
static bool fetch(const char *operation, int folder_fd, const char *name, int64_t most,
                  int64_t *size, struct error *err)
{
    AUTO_BUF struct buf chunk = {0};
    AUTO_FD int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    for (*size = 0; *size <= most; *size += (int64_t)chunk.size) {
        AUTO_FREE char *offset = xformat("%lld", (long long)*size);
        const struct remote_call call = {operation, .body = offset, .body_size = strlen(offset),
                                         .reply = &chunk, .reply_limit = LIMIT_CHUNK_BYTES};
        if (!remote_call(&call, err))
            return false;
        if (fd < 0 || !fd_write_all(fd, chunk.data, chunk.size))
            return error_errno(err, "write the snapshot");
        if (chunk.size == 0)
            return true;
    }
    return error_set(err, ERROR_RESOURCE, "its %s is over %lld bytes", name, (long long)most);
}

bool keep_run(const json_t *order, json_t *result, struct error *err)
{
    const char *path = json_get_text(json_object_get(order, "arguments"), "path", "");
    AUTO_FD int folder_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_BUF struct buf said = {0}, listing = {0};
    const struct remote_call begin = {"snapshot", .body = "{}", .body_size = 2, .reply = &said,
                                      .reply_limit = LIMIT_LISTING_BYTES};
    const struct remote_call list = {"listing", .reply = &listing,
                                     .reply_limit = LIMIT_LISTING_BYTES};
    int64_t size;
    if (!fetch("seed", folder_fd, KEPT_SEED, (int64_t)json_get_int(order, "most_bytes", 0), &size,
               err) ||
        !remote_call(&begin, err) || !remote_call(&list, err) || !listing_check(&listing, err) ||
        !file_write(folder_fd, KEPT_LISTING, listing.data, listing.size, 0600, err))
        return false;
    json_auto_t *answer = json_parse(buf_text(&said), said.size);
    JSON_COPY_MEMBERS(result, answer, "left_out", "left_out_count");
    int64_t due = (int64_t)listing_content_bytes(&listing);
    return fetch("read", folder_fd, KEPT_CONTENT, due, &size, err) &&
           (size == due || error_set(err, ERROR_FAILED, "its files ended too soon"));
}
