#include "tests/faults/server.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"
#include "tests/faults/driver.h"
#include "tests/faults/patience.h"
#include "tests/faults/remote.h"
#include "tests/faults/rig.h"
#include "tests/faults/stage.h"

#define MOST_KEPT_REQUESTS 4096

struct server server;

static struct {
    int input, output;
    struct watch reading;
    struct buf unread;
    struct request requests[MOST_KEPT_REQUESTS];
    int64_t forgotten; /* the last id that is */
} client = {.input = -1, .output = -1};

struct request *server_request(int64_t id)
{
    return id > client.forgotten && id <= server.last_id
               ? &client.requests[id - client.forgotten - 1]
               : NULL;
}

static void read_result(struct request *request, const json_t *result)
{
    const json_t *first = json_array_get(json_object_get(result, "content"), 0);
    const char *text = json_get_text(first, "text", "");
    json_auto_t *own = json_parse(text, strlen(text));
    json_t *error = json_object_get(own, "error");
    if (!json_get_bool(result, "isError") && json_is_object(own))
        request->result = json_incref(own);
    else if (json_get_text(error, "code", NULL) && json_get_text(error, "message", NULL))
        request->error = json_incref(error);
    else
        rig_fail("request %lld got neither a result nor an error: %.300s", (long long)request->id,
                 text);
}

static void on_line(const char *line, size_t size)
{
    json_auto_t *reply = json_parse(line, size);
    struct request *request = server_request(json_get_int(reply, "id", 0));
    if (memmem(line, size, DRIVER_TOKEN, strlen(DRIVER_TOKEN)))
        rig_fail("a reply holds the control token: %.600s", line);
    if (!request || request->answered)
        rig_fail("a second reply, or one to no request: %.300s", line);
    if (request->fence && server_request(request->fence)->answered)
        rig_fail("a reply to a cancelled request: %.300s", line);
    request->answered = true;
    if (request->tool)
        read_result(request, json_object_get(reply, "result"));
}

static void on_readable(UNUSED void *arg)
{
    size_t searched = client.unread.size;
    if (fd_read_some(client.output, &client.unread, 256 * KIB) <= 0)
        server_end_output();
    for (char *end;
         searched < client.unread.size &&
         (end = memchr(client.unread.data + searched, '\n', client.unread.size - searched));
         searched = 0) {
        *end = '\0';
        on_line(client.unread.data, (size_t)(end - client.unread.data));
        buf_drop_front(&client.unread, (size_t)(end - client.unread.data) + 1);
    }
}

/* The orphans of a killed server are ours to reap too. */
static void on_child_signal(UNUSED void *arg)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == server.pid) {
            server.ended = true;
            server.status = status;
        }
    }
}

static void await_address(void)
{
    AUTO_BUF struct buf line = {0};
    fd_read_some(client.output, &line, KIB);
    remote_open(buf_text(&line), on_line);
}

void server_start(const char *const *env, int log_fd)
{
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
        rig_fail("the harness is out of descriptors");
    AUTO_FD int its_input = input[0], its_output = output[1];
    fd_close(&client.input);
    server_end_output();
    client.input = input[1];
    client.output = output[0];
    fd_set_nonblocking(client.input);

    loop_on_signal(SIGCHLD, on_child_signal, NULL);
    AUTO_FREE char *program = stage_path("carrel");
    AUTO_FREE char *tokens_path = rig_path("tokens");
    const char tokens[] = REMOTE_TOKEN "\n" REMOTE_OTHER_TOKEN "\n";
    file_write(AT_FDCWD, tokens_path, tokens, strlen(tokens), 0600, NULL);
    const char *argv[] = {program,       server.listens ? "--listen" : NULL,
                          "127.0.0.1:0", "--token-file",
                          tokens_path,   NULL};
    struct error err;
    server.ended = false;
    server.pid = child_spawn(&(struct child_spec){.argv = argv,
                                                  .env = env,
                                                  .fds = {its_input, its_output, log_fd},
                                                  .fd_count = 3,
                                                  .new_session = true},
                             &err);
    if (server.pid < 0)
        rig_fail("%s", err.text);
    if (server.listens)
        await_address();
    server_set_reading(true);
}

static bool write_some(struct buf *bytes)
{
    ssize_t written = write(client.input, bytes->data, bytes->size);
    buf_drop_front(bytes, written > 0 ? (size_t)written : 0);
    return bytes->size == 0;
}

/* Takes the reference of `params`. An id of 0 makes it a notification. */
static void send_message(int64_t id, const char *method, json_t *params)
{
    json_auto_t *message =
        json_pack("{ssso*ssso*}", "jsonrpc", "2.0", "id", id ? json_integer(id) : NULL, "method",
                  method, "params", params);
    AUTO_BUF struct buf line = {0};
    json_write(&line, message);
    buf_add_text(&line, "\n");
    if (server.listens)
        remote_send(line.data);
    else if (!AWAIT(write_some(&line) || server.ended) || server.ended)
        rig_fail("the server takes no more requests");
}

static struct request *new_request(const char *tool)
{
    if (server.last_id - client.forgotten == MOST_KEPT_REQUESTS)
        rig_fail("the trial has made %d requests, and is getting nowhere", MOST_KEPT_REQUESTS);
    struct request *request = server_request(++server.last_id);
    *request = (struct request){.id = server.last_id, .tool = tool};
    return request;
}

struct request *server_call(const char *tool, json_t *arguments)
{
    struct request *request = new_request(tool);
    JSON_PUT(arguments,
             {"request_key", server.listens ? json_format("%lld", (long long)request->id) : NULL});
    send_message(request->id, "tools/call",
                 json_pack("{ssso}", "name", tool, "arguments", arguments));
    return request;
}

const struct request *server_ask(const char *method)
{
    const struct request *request = new_request(NULL);
    send_message(request->id, method, NULL);
    return request;
}

void server_cancel(struct request *request)
{
    request->cancelled = true;
    send_message(0, "notifications/cancelled",
                 json_pack("{sI}", "requestId", (json_int_t)request->id));
    if (!server.listens) /* where replies have no order among themselves */
        request->fence = server_ask("ping")->id;
}

void server_sync(void)
{
    const struct request *request = server_ask("ping");
    if (!AWAIT(request->answered || server.ended) || !request->answered)
        rig_fail("the server does not answer a ping");
}

bool server_has_read_all(void)
{
    int unread = 0;
    return ioctl(client.input, FIONREAD, &unread) == 0 && unread == 0;
}

const struct request *server_first_owed(void)
{
    for (int64_t id = client.forgotten + 1; id <= server.last_id; id++)
        if (!server_request(id)->answered && !server_request(id)->cancelled)
            return server_request(id);
    return NULL;
}

void server_write_off(void)
{
    for (int64_t id = client.forgotten + 1; id <= server.last_id; id++)
        server_request(id)->cancelled = true;
}

void server_forget(void)
{
    for (int64_t id = client.forgotten + 1; id <= server.last_id; id++) {
        json_decref(server_request(id)->result);
        json_decref(server_request(id)->error);
    }
    remote_close_all();
    client.forgotten = server.last_id;
}

void server_set_reading(bool reading)
{
    if (reading)
        watch_start(&client.reading, client.output, EV_READ, on_readable, NULL);
    else
        watch_stop(&client.reading);
}

void server_end_input(void)
{
    fd_close(&client.input);
    if (server.listens && !server.ended)
        kill(server.pid, SIGINT);
}

void server_end_output(void)
{
    server_set_reading(false);
    fd_close(&client.output);
    buf_free(&client.unread);
}

void server_drain(void)
{
    if (!AWAIT(client.output < 0 && remote_is_idle()))
        rig_fail("the server has ended, but something holds its stdout open");
}
