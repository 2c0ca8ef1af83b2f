#include "actors/computer/helper_request.h"

#include <errno.h>
#include <sys/socket.h>

#include "actors/computer/await.h"
#include "actors/computer/helper.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"
#include "proto/text.h"

/* The helper has limits of its own, for all but fetching CRIU. */
#define LIMIT_SNAPSHOT_MS 3600000
#define LIMIT_REQUEST_MS 300000

struct answer {
    int fd;
    struct buf line;
    bool over;
};

static const char *socket_path(void)
{
    return json_get_text(helper_address(), "renewal_socket", NULL);
}

bool helper_takes_requests(void)
{
    return socket_path() != NULL;
}

static void on_readable(void *arg)
{
    struct answer *answer = arg;
    ssize_t got = fd_read_some(answer->fd, &answer->line, 4 * KIB);
    answer->over |= got == 0 || (got < 0 && errno != EAGAIN);
}

json_t *helper_request(const char *op, json_t *members, struct error *err)
{
    json_auto_t *request = JSON_PUT(members ? members : json_object(), {"op", json_string(op)});
    AUTO_FD int fd = socket_connect_unix(socket_path(), SOCK_NONBLOCK);
    if (fd < 0 || !fd_write_json_line(fd, request))
        return error_errno_null(err, "reach the computer's helper");
    struct answer answer = {.fd = fd};
    struct watch watch = {0};
    watch_start(&watch, fd, EV_READ, on_readable, &answer);
    bool over = await_flag(&answer.over,
                           text_is(op, "snapshot") ? LIMIT_SNAPSHOT_MS : LIMIT_REQUEST_MS, err);
    watch_stop(&watch);
    json_t *said = over ? json_parse(answer.line.data, answer.line.size) : NULL;
    buf_free(&answer.line);
    if (over && !said)
        error_fill(err, ERROR_FAILED, "its helper gave no answer");
    json_to_error(said, err);
    return said;
}
