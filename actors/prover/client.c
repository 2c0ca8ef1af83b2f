#include "actors/prover/client.h"

#include <errno.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/child.h"
#include "proto/limits.h"
#include "proto/text.h"

#define PROTOCOL_VERSION "2025-06-18"
#define CANCEL_POLL_MS 100

volatile sig_atomic_t client_cancelled;

static struct {
    char *folder;
    int owner_fd, to_fd, from_fd;
    pid_t pid;
    struct buf unread;
    int64_t last_id, last_path;
} server = {.owner_fd = -1, .to_fd = -1, .from_fd = -1};

static json_t *read_message(struct error *err)
{
    const char *end;
    for (size_t seen = 0; !(end = strchr(buf_text(&server.unread) + seen, '\n'));) {
        seen = server.unread.size;
        if (client_cancelled)
            return error_null(err, ERROR_CANCELLED, "it was cancelled");
        if (poll(&(struct pollfd){server.from_fd, POLLIN}, 1, CANCEL_POLL_MS) > 0 &&
            fd_read_some(server.from_fd, &server.unread, 256 * KIB) <= 0)
            return error_null(err, ERROR_FAILED, "the proof's own server has ended");
    }
    size_t size = (size_t)(end - server.unread.data);
    json_t *message = json_parse(server.unread.data, size);
    buf_drop_front(&server.unread, size + 1);
    return json_or_null(message);
}

/* Takes the parameters. */
static json_t *request(const char *method, json_t *params, struct error *err)
{
    json_auto_t *sent =
        JSON_OBJECT({"jsonrpc", json_string("2.0")}, {"id", json_integer(++server.last_id)},
                    {"method", json_string(method)}, {"params", params});
    if (!client_cancelled)
        fd_write_json_line(server.to_fd, sent); /* a server that has gone shows in the reading */
    for (;;) {
        json_auto_t *message = read_message(err);
        if (!message)
            return NULL;
        if (json_get_int(message, "id", server.last_id) != server.last_id ||
            json_object_get(message, "method"))
            continue;
        json_t *result = json_member(message, "result");
        return result ? result
                      : error_null(err, ERROR_FAILED, "%s",
                                   json_get_text(json_object_get(message, "error"), "message",
                                                 "the proof's own server refused"));
    }
}

bool client_open(struct error *err)
{
    AUTO_FD int input = -1, output = -1;
    if (!(server.folder = places_own_scratch(&server.owner_fd, err)) ||
        !fd_pipe(&input, &server.to_fd, err) || !fd_pipe(&server.from_fd, &output, err))
        return false;
    AUTO_FREE char *program = places_server(),
                   *folders = xformat("CARREL_HOST_DIRS=%s", server.folder);
    AUTO_FREE char *state = xformat("CARREL_STATE_DIR=%s/state", server.folder);
    const struct child_spec spec = {
        .argv = (const char *[]){program, NULL},
        .env =
            (const char *[]){folders, state, "CARREL_TOOLS=all", "CARREL_STRUCTURED_CONTENT=never",
                             "CARREL_MAX_COMPUTERS=4", "CARREL_MAX_RESPONSE_BYTES=33554432", NULL},
        .fds = {input, output, STDERR_FILENO},
        .fd_count = 3,
        .new_session = true,
    };
    if ((server.pid = child_spawn(&spec, err)) < 0)
        return false;
    fd_close(&output);
    json_auto_t *greeting =
        request("initialize",
                JSON_OBJECT({"protocolVersion", json_string(PROTOCOL_VERSION)},
                            {"capabilities", json_object()},
                            {"clientInfo", JSON_OBJECT({"name", json_string("carrel-prover")},
                                                       {"version", json_string(CARREL_VERSION)})}),
                err);
    return greeting != NULL;
}

void client_close(void)
{
    fd_close(&server.to_fd);
    fd_close(&server.from_fd);
    while (server.pid > 0 && waitpid(server.pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (server.owner_fd >= 0)
        places_remove(server.folder, NULL);
}

char *client_new_path(void)
{
    return xformat("%s/work-%lld", server.folder, (long long)++server.last_path);
}

json_t *client_call(const struct op *op, const char *computer, json_t *arguments, struct error *err)
{
    JSON_PUT(arguments, {"computer_id", computer ? json_text(computer) : NULL});
    json_auto_t *reply = request(
        "tools/call", JSON_OBJECT({"name", json_string(op->name)}, {"arguments", arguments}), err);
    if (!reply)
        return NULL;
    const char *text =
        json_get_text(json_array_get(json_object_get(reply, "content"), 0), "text", "");
    json_auto_t *result = json_parse(text, strlen(text));
    if (json_is_object(result) && !json_get_bool(reply, "isError"))
        return json_incref(result);
    const json_t *error = json_object_get(result, "error");
    return error_null(err, error_code_named(json_get_text(error, "code", NULL)), "%s",
                      json_get_text(error, "message", text));
}

bool client_do(const struct op *op, const char *computer, json_t *arguments, struct error *err)
{
    json_auto_t *result = client_call(op, computer, arguments, err);
    return result != NULL;
}
