/* PUT /files, and PUT /files?unpack for an archive that is to be a folder. The body goes to the
 * disk a piece at a time, off the loop, and gets its name only when it is whole. */
#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/owned.h"
#include "actors/runtime/loop/offload.h"
#include "proto/text.h"
#include "supervisor/front/http/archiver.h"
#include "supervisor/front/http/routes.h"

#define PIECE_BYTES (256 * KIB)
#define LEAST_ROOM_BYTES (4 * KIB)
#define ID_DIGITS 24
#define LIMIT_UNPACKINGS 4 /* of an owner at once */
#define ABANDONED_S 3600

struct upload {
    struct connection *connection; /* NULL once it is answered, or has gone */
    struct account *account;
    char id[ID_DIGITS + 1];
    bool unpacks;
    uint64_t size, held_bytes;
    uint64_t arrived_before; /* the account's count, when the next was measured */
    bool busy;

    /* While it is busy, these are the worker's. */
    uint64_t others_bytes, unpacked_bytes;
    char *draft, *unpacked;
    int fd;
    struct buf piece;
    int failure; /* a status */
    struct error err;
};

static void fail_on_disk(struct upload *upload)
{
    upload->failure = errno == ENOSPC || errno == EDQUOT ? HTTP_STATUS_INSUFFICIENT_STORAGE
                                                         : HTTP_STATUS_INTERNAL_SERVER_ERROR;
    error_fill(&upload->err, ERROR_FAILED, "The server cannot keep the upload: %s.",
               strerror(errno));
}

/* A server that was killed has left them. */
static void sweep_drafts(const char *folder)
{
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", folder, names.items[i]);
        struct stat status;
        if (text_starts(names.items[i], OWNED_ARRIVING) && lstat(path, &status) == 0 &&
            time(NULL) - status.st_ctime > ABANDONED_S)
            file_remove_tree(AT_FDCWD, path, NULL);
    }
}

static void open_draft(void *arg)
{
    struct upload *upload = arg;
    sweep_drafts(upload->account->owner.files);
    upload->others_bytes = owned_measure(upload->account->owner.files);
    if ((upload->fd = open(upload->draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644)) < 0)
        fail_on_disk(upload);
}

static void write_piece(void *arg)
{
    struct upload *upload = arg;
    if (!fd_write_all(upload->fd, upload->piece.data, upload->piece.size))
        fail_on_disk(upload);
    buf_free(&upload->piece);
}

static void measure_unpacked(void *arg)
{
    struct upload *upload = arg;
    upload->unpacked_bytes = owned_measure(upload->unpacked);
}

static void remove_drafts(void *arg)
{
    struct upload *upload = arg;
    fd_close(&upload->fd);
    unlink(upload->draft);
    if (upload->unpacked)
        file_remove_tree(AT_FDCWD, upload->unpacked, NULL);
}

static void free_upload(void *arg)
{
    AUTO_FREE struct upload *upload = arg;
    upload->account->unpacking -= upload->unpacks;
    free(upload->draft);
    free(upload->unpacked);
}

static void step(void *arg);

static void on_worked(void *arg)
{
    ((struct upload *)arg)->busy = false;
    step(arg);
}

static void work(struct upload *upload, loop_fn *fn)
{
    upload->busy = true;
    offload(fn, on_worked, upload);
}

/* Uploads that have ended since the measuring may be counted twice, but never not at all. */
static bool hold_room(struct upload *upload, uint64_t bytes)
{
    struct account *account = upload->account;
    bytes = MIN(MAX(bytes, LEAST_ROOM_BYTES), (uint64_t)INT64_MAX / 2);
    uint64_t others = upload->others_bytes + account->arrived_bytes - upload->arrived_before +
                      account->arriving_bytes - upload->held_bytes;
    if (bytes != upload->held_bytes && !owned_admits(others + bytes, &upload->err)) {
        upload->failure = HTTP_STATUS_PAYLOAD_TOO_LARGE;
        return false;
    }
    account->arriving_bytes += bytes - upload->held_bytes;
    upload->held_bytes = bytes;
    return true;
}

static void on_unpacked(void *arg, struct job_result *result)
{
    struct upload *upload = arg;
    if (!archiver_succeeded(result, &upload->err))
        upload->failure = error_kind(upload->err.code)->http_status;
    work(upload, measure_unpacked);
}

static void unpack(struct upload *upload)
{
    upload->unpacked = xformat("%s.d", upload->draft);
    AUTO_FD int folder_fd = mkdir(upload->unpacked, 0755) == 0
                                ? open(upload->unpacked, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                                : -1;
    upload->busy = folder_fd >= 0 && lseek(upload->fd, 0, SEEK_SET) == 0 &&
                   archiver_start("unpack", upload->fd, folder_fd, on_unpacked, upload, NULL);
    if (!upload->busy)
        fail_on_disk(upload);
}

static void commit(struct upload *upload)
{
    AUTO_FREE char *path = xformat("%s/%s", upload->account->owner.files, upload->id);
    AUTO_FREE char *public = xformat(ROUTE_FILES "/%s", upload->id);
    if (!file_rename_new(upload->unpacked ? upload->unpacked : upload->draft, path)) {
        fail_on_disk(upload);
        return;
    }
    upload->account->arrived_bytes += upload->held_bytes;
    connection_add_header(upload->connection, "Location", public);
    connection_reply_json(TAKE(upload->connection), HTTP_STATUS_CREATED,
                          JSON_OBJECT({"id", json_string(upload->id)},
                                      {"path", json_string(public)},
                                      {"bytes", json_integer((json_int_t)upload->size)}));
}

static void go_on(struct upload *upload)
{
    struct http_request *request = connection_request(upload->connection);
    if (!hold_room(upload, upload->unpacked
                               ? upload->unpacked_bytes
                               : MAX(request->length, upload->size + request->body.size)))
        return;
    connection_take_input(upload->connection, true);
    if (request->body.size >= (request->whole ? 1 : PIECE_BYTES)) {
        upload->size += request->body.size;
        upload->piece = buf_move(&request->body);
        work(upload, write_piece);
    } else if (request->whole) {
        (upload->unpacks && !upload->unpacked ? unpack : commit)(upload);
    }
}

static void step(void *arg)
{
    struct upload *upload = arg;
    if (upload->busy && upload->connection &&
        connection_request(upload->connection)->body.size >= PIECE_BYTES)
        connection_take_input(upload->connection, false);
    if (!upload->busy && upload->connection && !upload->failure)
        go_on(upload);
    if (upload->busy)
        return;
    if (upload->connection && upload->failure)
        connection_refuse(TAKE(upload->connection), upload->failure, "%s", upload->err.text);
    if (!upload->connection) {
        upload->account->arriving_bytes -= upload->held_bytes;
        offload(remove_drafts, free_upload, upload);
    }
}

static void on_gone(void *arg)
{
    ((struct upload *)arg)->connection = NULL;
    step(arg);
}

void serve_upload(const struct visit *visit)
{
    struct account *account = visit->bearer.account;
    bool unpacks = text_is(visit->rest, "?unpack");
    if (*visit->rest && !unpacks) {
        connection_refuse(visit->connection, HTTP_STATUS_BAD_REQUEST,
                          "The only query that an upload takes is ?unpack.");
        return;
    }
    if (unpacks && account->unpacking == LIMIT_UNPACKINGS) {
        connection_refuse(
            visit->connection, HTTP_STATUS_TOO_MANY_REQUESTS,
            "This token has %d archives on their way, which is the limit. Wait for their answers.",
            LIMIT_UNPACKINGS);
        return;
    }
    account->unpacking += unpacks;
    struct upload *upload = xalloc(sizeof(*upload));
    *upload = (struct upload){visit->connection, account, .unpacks = unpacks,
                              .arrived_before = account->arrived_bytes, .fd = -1};
    text_random_hex(upload->id, ID_DIGITS);
    upload->draft = xformat("%s/" OWNED_ARRIVING "%s", account->owner.files, upload->id);
    connection_attach(visit->connection, (struct responder){upload, step, on_gone});
    work(upload, open_draft);
}
