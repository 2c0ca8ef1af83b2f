/* GET /files/ID: a file as it is, or a folder as a tar archive. A piece is read, off the loop, only
 * when the one before has left. An answer that cannot be finished is broken off, never ended. */
#include <errno.h>
#include <sys/stat.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/loop/offload.h"
#include "supervisor/front/http/archiver.h"
#include "supervisor/front/http/routes.h"

#define PIECE_BYTES (512 * KIB)

struct download {
    struct connection *connection; /* NULL once it is answered, or has gone */
    int64_t length, sent;
    struct job *archiver; /* until it has ended */
    bool begun, reading, failed;
    struct error err;

    /* While it is reading, these are the worker's. */
    int fd, cause;
    struct buf piece;
    bool at_end;
};

static void read_piece(void *arg)
{
    struct download *download = arg;
    ssize_t got = 1;
    while (got > 0 && download->piece.size < PIECE_BYTES)
        got = fd_read_some(download->fd, &download->piece, PIECE_BYTES - download->piece.size);
    download->cause = got < 0 ? errno : 0;
    download->at_end = got <= 0;
}

static void begin(struct download *download)
{
    if (!download->begun)
        connection_begin(download->connection, HTTP_STATUS_OK,
                         download->length == LENGTH_UNKNOWN ? "application/x-tar"
                                                            : "application/octet-stream",
                         download->length);
    download->begun = true;
}

static void send_piece(struct download *download)
{
    begin(download);
    download->sent += (int64_t)download->piece.size;
    connection_send(download->connection, &download->piece, 1);
}

static void finish(struct download *download)
{
    int64_t size = download->sent + (int64_t)download->piece.size;
    if (download->cause || (download->length != LENGTH_UNKNOWN && size != download->length))
        download->failed =
            !error_set(&download->err, ERROR_FAILED, "The server cannot read it: %s.",
                       download->cause ? strerror(download->cause) : "it has changed");
    if (download->failed) {
        connection_refuse(TAKE(download->connection), HTTP_STATUS_INTERNAL_SERVER_ERROR, "%s",
                          download->err.text);
        return;
    }
    send_piece(download);
    connection_end(TAKE(download->connection));
}

static void step(void *arg);

static void on_read(void *arg)
{
    struct download *download = arg;
    download->reading = false;
    if (download->connection && !download->at_end)
        send_piece(download);
    step(download);
}

static void step(void *arg)
{
    struct download *download = arg;
    if (download->reading)
        return;
    if (download->connection && !download->at_end &&
        connection_backlog(download->connection) == 0) {
        download->reading = true;
        offload(read_piece, on_read, download);
        return;
    }
    if (download->archiver)
        return;
    if (download->connection && download->at_end)
        finish(download);
    if (!download->connection) {
        fd_close(&download->fd);
        buf_free(&download->piece);
        free(download);
    }
}

static void on_packed(void *arg, struct job_result *result)
{
    struct download *download = arg;
    download->archiver = NULL;
    download->failed = !archiver_succeeded(result, &download->err);
    step(download);
}

static void on_input(void *download)
{
    buf_free(&connection_request(((struct download *)download)->connection)->body);
}

static void on_gone(void *arg)
{
    struct download *download = arg;
    download->connection = NULL;
    if (download->archiver)
        job_terminate(download->archiver);
    step(download);
}

static bool open_source(struct download *download, const char *path, struct error *err)
{
    struct stat status;
    AUTO_FD int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), archive_fd = -1;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(err, "open it");
    if (!S_ISDIR(status.st_mode)) {
        download->length = status.st_size;
        download->fd = fd_take(&fd);
        return true;
    }
    download->length = LENGTH_UNKNOWN;
    return fd_pipe(&download->fd, &archive_fd, err) &&
           (download->archiver = archiver_start("pack", archive_fd, fd, on_packed, download, err));
}

void serve_download(const struct visit *visit)
{
    AUTO_FREE char *path = routes_find_file(visit);
    if (!path)
        return;
    struct error err;
    struct download *download = xalloc(sizeof(*download));
    download->fd = -1;
    if (open_source(download, path, &err)) {
        download->connection = visit->connection;
        connection_attach(visit->connection, (struct responder){download, on_input, on_gone, step});
    } else {
        connection_refuse(visit->connection, HTTP_STATUS_INTERNAL_SERVER_ERROR, "The server %s.",
                          err.text);
    }
    step(download);
}
