#include "actors/guest/driver/files.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <event2/keyvalq_struct.h>

#include "actors/guest/driver/graded.h"
#include "actors/guest/driver/merge.h"
#include "actors/guest/driver/snapshot.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "actors/guest/system/seed.h"
#include "actors/runtime/files/draft.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/files/writers.h"
#include "proto/text.h"

struct request {
    const char *path;
    const char *body;
    size_t body_size;
    struct buf reply;
};

static struct {
    struct tree_reader reader;
    struct seed_reader seeded; /* in its place, if it has a listing */
    char *draft, *top;
    struct buf listing;
    struct tree_writer writer;
} transfer;

static const char *draft_note(void)
{
    static char *alone;
    if (!link_present() && !alone)
        alone = xformat("%s/.carrel-draft-note", places_home());
    return alone ? alone : LAYOUT_DRAFT_NOTE;
}

static bool serve_discard(UNUSED struct request *request, struct error *err)
{
    link_pause(false);
    tree_reader_close(&transfer.reader);
    seed_reader_close(&transfer.seeded);
    tree_writer_close(&transfer.writer);
    buf_free(&transfer.listing);
    free(TAKE(transfer.draft));
    free(TAKE(transfer.top));
    return draft_discard(draft_note(), err);
}

void files_open(void)
{
    AUTO_FREE char *draft = draft_find(draft_note());
    if (draft)
        merge_resume(draft);
    draft_discard(draft_note(), NULL);
}

static void hold_apps(bool held)
{
    link_pause(held);
}

static bool list_path(void *arg, struct tree_reader *reader, struct error *err)
{
    tree_reader_open(reader, ((struct request *)arg)->path);
    return tree_reader_add_all(reader, err);
}

/* Takes the answer, which may be NULL. */
static bool answer_with(struct request *request, json_t *answer)
{
    buf_truncate(&request->reply, 0);
    if (answer)
        json_write(&request->reply, answer);
    json_decref(answer);
    return request->reply.size > 0;
}

static bool list_seed(void *arg, struct tree_reader *reader, struct error *err)
{
    struct request *request = arg;
    json_auto_t *params = json_parse(request->body, request->body_size);
    return answer_with(request, snapshot_list(json_object_get(params, "paths"), reader, err));
}

static bool list_graded(void *arg, struct tree_reader *reader, struct error *err)
{
    struct request *request = arg;
    json_auto_t *params = json_parse(request->body, request->body_size);
    return answer_with(request, graded_list(params, reader, err));
}

static bool serve_graded(struct request *request, struct error *err)
{
    const struct writers_moment moment = {list_graded, hold_apps, request};
    return serve_discard(NULL, err) && writers_await_moment(&moment, &transfer.reader, err);
}

static bool serve_seeded(struct request *request, struct error *err)
{
    json_auto_t *params = json_parse(request->body, request->body_size);
    AUTO_WORDS struct words paths = {0};
    return serve_discard(NULL, err) && graded_list_paths(params, &paths, err) &&
           seed_reader_open(&transfer.seeded, &paths, err);
}

static bool serve_open(struct request *request, struct error *err)
{
    const struct writers_moment moment = {list_path, hold_apps, request};
    return serve_discard(NULL, err) && writers_await_moment(&moment, &transfer.reader, err);
}

static bool serve_snapshot(struct request *request, struct error *err)
{
    const struct writers_moment moment = {list_seed, hold_apps, request};
    return serve_discard(NULL, err) && writers_await_moment(&moment, &transfer.reader, err);
}

static bool check_under_way(const void *sign, struct error *err)
{
    return sign ||
           error_set(err, ERROR_DELIVERY_FAILED, "the driver was restarted meanwhile; try again");
}

static bool serve_listing(struct request *request, struct error *err)
{
    const struct buf *listing =
        transfer.seeded.listing.data ? &transfer.seeded.listing : &transfer.reader.listing;
    buf_add(&request->reply, buf_text(listing), listing->size);
    return check_under_way(listing->data, err);
}

static bool serve_read(struct request *request, struct error *err)
{
    if (transfer.seeded.listing.data) {
        seed_reader_read(&transfer.seeded, &request->reply);
        return request->reply.size > 0 || serve_discard(NULL, err);
    }
    if (!check_under_way(transfer.reader.top, err) ||
        !tree_reader_read(&transfer.reader, &request->reply, err))
        return false;
    if (!link_pause(true))
        return error_set(err, ERROR_DELIVERY_FAILED,
                         "the copy stalled, and the apps were let go on; try again");
    return request->reply.size > 0 || serve_discard(NULL, err);
}

/* The body is the offset. */
static bool serve_seed(struct request *request, struct error *err)
{
    AUTO_FREE char *offset = xstrndup(request->body, request->body_size);
    AUTO_FD int fd = link_call_for_fd("seed", err);
    if (fd < 0)
        return false;
    ssize_t got = pread(fd, buf_reserve(&request->reply, LIMIT_CHUNK_BYTES), LIMIT_CHUNK_BYTES,
                        strtoll(offset, NULL, 10));
    buf_commit(&request->reply, (size_t)MAX(got, 0));
    return got >= 0 || error_errno(err, "read the seed");
}

static bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool check_room(const char *folder, uint64_t size, struct error *err)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) < 0 || disk.f_blocks == 0 || size <= disk.f_bavail * disk.f_frsize)
        return true;
    return error_set(err, ERROR_LIMIT_EXCEEDED,
                     "it needs %zu MiB, but the computer's disk is capped, and %s has %zu MiB free",
                     (size_t)(size + MIB - 1) / MIB, folder, disk.f_bavail * disk.f_frsize / MIB);
}

/* A folder that is merged into takes the draft itself: it may be a mount, as the home is. */
static bool serve_begin(struct request *request, struct error *err)
{
    AUTO_FREE char *parent = xstrdup(request->path);
    for (char *slash; !folder_exists(parent) && (slash = strrchr(parent, '/'));)
        *slash = '\0';
    if (!serve_discard(NULL, err))
        return false;
    buf_add(&transfer.listing, request->body, request->body_size);
    if (!listing_check(&transfer.listing, err) ||
        !(transfer.draft = draft_make(parent, draft_note(), err)))
        return false;
    transfer.top = xformat("%s" MERGE_TOP, transfer.draft);
    transfer.writer = (struct tree_writer){transfer.top, &transfer.listing};
    return check_room(parent, listing_content_bytes(&transfer.listing), err);
}

static bool serve_write(struct request *request, struct error *err)
{
    return check_under_way(transfer.draft, err) &&
           tree_writer_write(&transfer.writer, request->body, request->body_size, err);
}

static bool serve_commit(struct request *request, struct error *err)
{
    if (!check_under_way(transfer.draft, err) || !tree_writer_finish(&transfer.writer, err) ||
        !merge_draft(transfer.draft, request->path, err))
        return false;
    serve_discard(NULL, NULL);
    return true;
}

static const struct operation {
    const char *name;
    bool (*serve)(struct request *request, struct error *err);
    bool has_path;
} operations[] = {
    {"open", serve_open, true},     {"snapshot", serve_snapshot}, {"listing", serve_listing},
    {"read", serve_read},           {"begin", serve_begin, true}, {"write", serve_write},
    {"commit", serve_commit, true}, {"discard", serve_discard},   {"seed", serve_seed},
    {"graded", serve_graded},       {"seeded", serve_seeded},
};

static bool serve(const char *name, struct request *request, struct error *err)
{
    for (const struct operation *it = operations; it < operations + COUNT_OF(operations); it++)
        if (text_is(name, it->name) && (!it->has_path || text_starts(request->path, "/")))
            return it->serve(request, err);
    return error_set(err, ERROR_TARGET_UNAVAILABLE, "there is no such operation on files");
}

void files_serve(struct exchange *exchange)
{
    if (!reply_needs_verb(exchange, "POST"))
        return;
    struct evkeyvalq query;
    evhttp_parse_query_str(exchange_query(exchange) ? exchange_query(exchange) : "", &query);
    struct request request = {.path = evhttp_find_header(&query, "path")};
    request.body = exchange_body(exchange, &request.body_size);
    struct error err = {0};
    errno = 0;
    if (serve(exchange_path(exchange) + strlen(FILES_PATH), &request, &err)) {
        exchange_reply(exchange, HTTP_OK, "application/octet-stream", &request.reply);
    } else {
        /* A path that cannot be read or written is the caller's to correct. */
        if ((err.code == ERROR_FAILED && errno != EBUSY) || err.code == ERROR_INVALID_REQUEST)
            err.code = errno == ENOSPC ? ERROR_LIMIT_EXCEEDED : ERROR_INVALID_ARGUMENT;
        serve_discard(NULL, NULL);
        reply_error(exchange, &err);
    }
    buf_free(&request.reply);
    evhttp_clear_headers(&query);
}
