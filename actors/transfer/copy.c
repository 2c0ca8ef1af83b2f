#include "actors/transfer/copy.h"

#include <sys/stat.h>

#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/files/writers.h"
#include "actors/transfer/host.h"
#include "actors/transfer/remote.h"
#include "proto/path.h"
#include "proto/text.h"

static void leave_out(json_t *result, const char *path, const char *reason)
{
    json_t *list = json_object_get(result, "left_out");
    if (json_array_size(list) < LIMIT_LEFT_OUT)
        json_array_append_new(
            list, JSON_OBJECT({"path", json_text(path)}, {"reason", json_text(reason)}));
    JSON_PUT(result,
             {"left_out_count", json_integer(json_get_int(result, "left_out_count", 0) + 1)});
}

static bool check_top(const struct listing_item *top, struct error *err)
{
    if (top->kind == LISTING_LINK)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "it is a link, to %.500s, and no link is followed; name the file itself",
                         top->detail);
    return top->kind != LISTING_SPECIAL ||
           error_set(err, ERROR_INVALID_REQUEST, "it is neither a file nor a folder");
}

/* Lists what is to be made of `all`, and tells the result. No item that has content is dropped. */
static bool sift(const struct buf *all, bool for_host, struct buf *kept, json_t *result,
                 struct error *err)
{
    json_int_t files = 0, bytes = 0;
    json_object_update_missing_new(
        result, JSON_OBJECT({"left_out", json_array()}, {"left_out_count", json_integer(0)}));
    struct listing_item item;
    for (size_t offset = 0; listing_next(all, &offset, &item);) {
        if (!*item.path && !check_top(&item, err))
            return false;
        if (item.kind == LISTING_SPECIAL)
            leave_out(result, item.path, "socket, pipe or device");
        else if (for_host && item.kind == LISTING_LINK &&
                 !path_link_stays_inside(item.path, item.detail))
            leave_out(result, item.path, "link out of the folder");
        else
            listing_add(kept, &item);
        files += item.kind == LISTING_FILE || item.kind == LISTING_HARD_LINK;
        bytes += (json_int_t)item.size;
    }
    JSON_PUT(result, {"files", json_integer(files)}, {"bytes", json_integer(bytes)});
    return true;
}

static bool fetch_opened(const char *to, struct buf *listing, json_t *result, struct error *err)
{
    AUTO_BUF struct buf all = {0}, chunk = {0};
    AUTO_TREE_WRITER struct tree_writer writer = {to, listing};
    const struct remote_call list = {"listing", .reply = &all, .reply_limit = LIMIT_LISTING_BYTES};
    const struct remote_call read = {"read", .reply = &chunk, .reply_limit = LIMIT_CHUNK_BYTES};
    if (!remote_call(&list, err) || !listing_check(&all, err) ||
        !sift(&all, true, listing, result, err))
        return false;
    while (remote_call(&read, err)) {
        bool written = chunk.size == 0 ? tree_writer_finish(&writer, err)
                                       : tree_writer_write(&writer, chunk.data, chunk.size, err);
        if (!written || chunk.size == 0)
            return written || error_prefix(err, "on the host");
    }
    return false;
}

json_t *copy_fetch(const char *operation, const json_t *params, const char *to, struct buf *listing,
                   struct error *err)
{
    AUTO_FREE char *body = params ? json_show(params) : xstrdup("{}");
    AUTO_BUF struct buf reply = {0}, unwanted = {0};
    const struct remote_call call = {operation, .body = body, .body_size = strlen(body),
                                     .reply = &reply, .reply_limit = LIMIT_LISTING_BYTES};
    if (!remote_call(&call, err))
        return NULL;
    json_auto_t *said = json_parse(buf_text(&reply), reply.size), *answer = json_object();
    json_object_update(answer, said);
    if (!fetch_opened(to, listing ? listing : &unwanted, answer, err))
        return NULL;
    chmod(to, 0755); /* the home's own mode is no part of a seed */
    return json_incref(answer);
}

static bool send_content(struct tree_reader *reader, struct error *err)
{
    AUTO_BUF struct buf chunk = {0};
    while (tree_reader_read(reader, &chunk, err)) {
        if (chunk.size == 0)
            return true;
        if (!remote_call(&(struct remote_call){"write", .body = chunk.data, chunk.size}, err))
            break;
    }
    return false;
}

static bool list_source(void *path, struct tree_reader *reader, struct error *err)
{
    tree_reader_open(reader, path);
    return tree_reader_add_all(reader, err);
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
    AUTO_TREE_READER struct tree_reader reader = {0};
    AUTO_BUF struct buf listing = {0};
    if (!from || !fits_destination(from, computer_path, err) ||
        !writers_await_moment(&(struct writers_moment){list_source, .arg = from}, &reader, err) ||
        !sift(&reader.listing, false, &listing, result, err))
        return false;
    JSON_PUT(result, {"host_path", json_text(from)});
    return remote_call(&(struct remote_call){"begin", to, listing.data, listing.size}, err) &&
           send_content(&reader, err) &&
           remote_call(&(struct remote_call){"commit", to, .deaf = true}, err);
}

static bool copy_out(const char *host_path, const char *from, json_t *result, struct error *err)
{
    AUTO_DRAFT struct host_draft draft = {0};
    AUTO_BUF struct buf listing = {0};
    if (!host_draft_open(&draft, host_path, err))
        return false;
    JSON_PUT(result, {"host_path", json_text(draft.path)});
    return remote_call(&(struct remote_call){"open", from}, err) &&
           fetch_opened(draft.top, &listing, result, err) &&
           fits_destination(draft.top, host_path, err) && host_draft_commit(&draft, err);
}

bool copy_run(const json_t *order, json_t *result, struct error *err)
{
    const json_t *arguments = json_object_get(order, "arguments");
    const char *host_path = json_get_text(arguments, "host_path", "");
    const char *computer_path = json_get_text(arguments, "computer_path", "");
    AUTO_FREE char *inside = remote_path(computer_path);
    bool in = text_is(json_get_text(arguments, "direction", NULL), "in");
    JSON_COPY_MEMBERS(result, arguments, "direction");
    JSON_PUT(result, {"computer_path", json_text(inside)});
    return (in ? copy_in(host_path, computer_path, result, err)
               : copy_out(host_path, inside, result, err)) ||
           error_prefix(err, "Cannot copy %.300s", in ? host_path : inside);
}
