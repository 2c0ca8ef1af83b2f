#include "tools/carrelctl/link.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <bsd/sys/queue.h>

#include "actors/runtime/loop/loop.h"
#include "proto/base64.h"
#include "proto/calls.h"
#include "proto/msg.h"
#include "tools/carrelctl/processes.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>

/* After this long without a word, the server is asked for a sign of life. */
#define QUIET_MS 1000
#define BUFFERED_MESSAGES 128
#define LAST_HOP 0x80000000U /* marks a request id in nng's header */

struct open_call {
    TAILQ_ENTRY(open_call) link;
    uint64_t id;
    link_done_fn *done;
    void *arg;
};

struct link {
    SLIST_ENTRY(link) all;
    const struct running_computer *computer;
    nng_socket socket;
    int readable_fd, hangup_fd;
    struct watch receiving, hangup;
    struct timer silence;
    TAILQ_HEAD(, open_call) calls;
    uint64_t last_id;
    bool broken;
    struct error why;
};

static SLIST_HEAD(, link) links;

void outcome_free(struct outcome *outcome)
{
    json_decref(outcome->result);
    free(outcome->image_type);
    buf_free(&outcome->image);
    *outcome = (struct outcome){0};
}

static void finish(struct link *link, struct open_call *call, struct outcome *outcome)
{
    TAILQ_REMOVE(&link->calls, call, link);
    outcome->arrived = true;
    call->done(call->arg, outcome);
    free(call);
}

static void fail_all(struct link *link, const struct error *why)
{
    uint64_t last_id = link->last_id;
    for (struct open_call *call; (call = TAILQ_FIRST(&link->calls)) && call->id <= last_id;)
        finish(link, call, &(struct outcome){.err = *why});
}

static void on_broken(void *arg)
{
    struct link *link = arg;
    fail_all(link, &link->why);
}

/* `why` has been filled. */
static void set_broken(struct link *link)
{
    link->broken = true;
    watch_stop(&link->receiving);
    watch_stop(&link->hangup);
    timer_start(&link->silence, 0, on_broken, link);
}

/* A raw socket, unlike a cooked one, never repeats a request and may have several open. */
static bool post(struct link *link, uint64_t id, const struct op *op, json_t *arguments,
                 struct error *err)
{
    AUTO_MSG struct msg msg = {
        MSG_CALL, 1, id,
        JSON_OBJECT({"tool", json_string(op->name)}, {"arguments", json_incref(arguments)})};
    AUTO_BUF struct buf bytes = {0};
    msg_encode(&bytes, &msg);
    nng_msg *envelope = NULL;
    nng_msg_alloc(&envelope, 0);
    nng_msg_header_append_u32(xcheck(envelope), LAST_HOP | (uint32_t)id);
    if (nng_msg_append(envelope, bytes.data, bytes.size) == 0 &&
        nng_sendmsg(link->socket, envelope, NNG_FLAG_NONBLOCK) == 0)
        return true;
    nng_msg_free(envelope);
    return error_set(err, ERROR_TIMEOUT, "The server of %.*s takes no more calls.", SHORT_ID_LENGTH,
                     link->computer->id);
}

static void on_silent(void *arg)
{
    struct link *link = arg;
    struct error why;
    error_fill(&why, ERROR_TIMEOUT,
               "The server of %.*s has not answered for %d s. What was asked may still be done.",
               SHORT_ID_LENGTH, link->computer->id, LIMIT_SILENCE_MS / 1000);
    fail_all(link, &why);
}

/* The server answers `status` by itself, whatever the computer is doing. No call has the id 0. */
static void on_quiet(void *arg)
{
    struct link *link = arg;
    if (TAILQ_EMPTY(&link->calls))
        return;
    post(link, 0, &op_status, NULL, NULL);
    timer_start(&link->silence, LIMIT_SILENCE_MS - QUIET_MS, on_silent, link);
}

/* It is an MCP tool's result, whose first block is carrel's own JSON. */
static void read_answer(const struct msg *answer, struct outcome *outcome)
{
    json_auto_t *whole = json_parse(answer->blob.data, answer->blob.size);
    const json_t *blocks = json_object_get(whole, "content");
    const char *text = json_get_text(json_array_get(blocks, 0), "text", "");
    json_auto_t *own = json_parse(text, strlen(text));
    const json_t *error = json_object_get(own, "error");
    if (!own || json_get_bool(whole, "isError")) {
        error_fill(&outcome->err, error_code_named(json_get_text(error, "code", NULL)), "%s",
                   json_get_text(error, "message", "The server's answer makes no sense."));
        return;
    }
    outcome->result = TAKE(own);
    for (size_t i = 1; i < json_array_size(blocks) && !outcome->image_type; i++) {
        const json_t *block = json_array_get(blocks, i);
        const char *data = json_get_text(block, "data", NULL);
        if (data && base64_decode(&outcome->image, data, strlen(data)))
            outcome->image_type = xstrdup(json_get_text(block, "mimeType", ""));
    }
}

static bool receive(struct link *link)
{
    nng_msg *envelope;
    if (link->broken || nng_recvmsg(link->socket, &envelope, NNG_FLAG_NONBLOCK) != 0)
        return false;
    AUTO_MSG struct msg answer = {0};
    bool understood =
        msg_decode(nng_msg_body(envelope), nng_msg_len(envelope), &answer, &link->why);
    nng_msg_free(envelope);
    if (!understood) {
        error_fill_prefix(&link->why, "The server's answer makes no sense");
        set_broken(link);
        return false;
    }
    timer_start(&link->silence, QUIET_MS, on_quiet, link);
    struct open_call *call;
    TAILQ_FOREACH (call, &link->calls, link)
        if (call->id == answer.id)
            break;
    if (call) {
        struct outcome outcome = {0};
        read_answer(&answer, &outcome);
        finish(link, call, &outcome);
    }
    return true;
}

static void on_receivable(void *link)
{
    receive(link);
}

static void on_hangup(void *arg)
{
    struct link *link = arg;
    while (receive(link))
        continue;
    error_fill(&link->why, ERROR_TARGET_UNAVAILABLE,
               "%.*s has been closed, or its server has ended.", SHORT_ID_LENGTH,
               link->computer->id);
    set_broken(link);
}

/* Runs on a thread of nng's. */
static void on_pipe_removed(UNUSED nng_pipe pipe, UNUSED nng_pipe_ev event, void *link)
{
    eventfd_write(((const struct link *)link)->hangup_fd, 1);
}

static int dial(struct link *link)
{
    AUTO_FREE char *url = xformat("ipc://%s/" CONTROL_SOCKET, link->computer->folder);
    int fault = nng_req0_open_raw(&link->socket);
    if (fault)
        return fault;
    link->hangup_fd = eventfd(0, EFD_CLOEXEC);
    if (link->hangup_fd < 0 ||
        nng_socket_get_int(link->socket, NNG_OPT_RECVFD, &link->readable_fd) != 0)
        return NNG_ENOFILES;
    nng_socket_set_size(link->socket, NNG_OPT_RECVMAXSZ, LIMIT_BLOB_BYTES + KIB);
    nng_socket_set_int(link->socket, NNG_OPT_SENDBUF, BUFFERED_MESSAGES);
    nng_socket_set_int(link->socket, NNG_OPT_RECVBUF, BUFFERED_MESSAGES);
    nng_pipe_notify(link->socket, NNG_PIPE_EV_REM_POST, on_pipe_removed, link);
    return nng_dial(link->socket, url, NULL, NNG_FLAG_NONBLOCK);
}

static bool reach(struct link *link, struct error *err)
{
    const struct running_computer *computer = link->computer;
    if (processes_is_stopped(processes_find(computer->server_pid)))
        return error_set(err, ERROR_TIMEOUT,
                         "The server of %.*s is stopped. `kill -CONT %d` lets it go on.",
                         SHORT_ID_LENGTH, computer->id, computer->server_pid);
    int fault = dial(link);
    return !fault || error_set(err, ERROR_FAILED, "Cannot reach the server of %.*s: %s.",
                               SHORT_ID_LENGTH, computer->id, nng_strerror(fault));
}

struct link *link_open(const struct running_computer *computer)
{
    struct link *link = xalloc(sizeof(*link));
    *link = (struct link){.computer = computer, .calls = TAILQ_HEAD_INITIALIZER(link->calls)};
    SLIST_INSERT_HEAD(&links, link, all);
    link->broken = !reach(link, &link->why);
    if (!link->broken) {
        watch_start(&link->receiving, link->readable_fd, EV_READ, on_receivable, link);
        watch_start(&link->hangup, link->hangup_fd, EV_READ, on_hangup, link);
    }
    return link;
}

struct link *link_find(const char *short_id, struct error *err)
{
    const struct running_computer *computer = roster_find(short_id, err);
    return computer ? link_open(computer) : NULL;
}

const struct running_computer *link_computer(const struct link *link)
{
    return link->computer;
}

bool link_is_broken(const struct link *link, struct error *why)
{
    if (link->broken)
        *why = link->why;
    return link->broken;
}

void link_send(struct link *link, const struct op *op, json_t *arguments, link_done_fn *done,
               void *arg)
{
    struct open_call *call = xalloc(sizeof(*call));
    *call = (struct open_call){.id = ++link->last_id, .done = done, .arg = arg};
    TAILQ_INSERT_TAIL(&link->calls, call, link);
    if (link->broken || !post(link, call->id, op, arguments, &link->why))
        set_broken(link);
    else if (!timer_running(&link->silence))
        timer_start(&link->silence, QUIET_MS, on_quiet, link);
    json_decref(arguments);
}

static void keep_outcome(void *place, struct outcome *outcome)
{
    *(struct outcome *)place = *outcome;
}

void link_begin(struct link *link, const struct op *op, json_t *arguments, struct outcome *outcome)
{
    *outcome = (struct outcome){0};
    link_send(link, op, arguments, keep_outcome, outcome);
}

bool link_await(const struct outcome *outcome, struct error *err)
{
    while (!outcome->arrived)
        loop_turn();
    return outcome->result || error_set(err, outcome->err.code, "%s", outcome->err.text);
}

json_t *link_call(struct link *link, const struct op *op, json_t *arguments, struct error *err)
{
    AUTO_OUTCOME struct outcome outcome = {0};
    link_begin(link, op, arguments, &outcome);
    return link_await(&outcome, err) ? TAKE(outcome.result) : NULL;
}
