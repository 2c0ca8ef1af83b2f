#include "tools/carrelctl/link.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <bsd/sys/queue.h>

#include "actors/runtime/loop.h"
#include "actors/runtime/wire.h"
#include "proto/answer.h"
#include "proto/base64.h"
#include "tools/carrelctl/processes.h"

#include <nng/protocol/reqrep0/req.h>

/* After this long without a word, the server is asked for a sign of life. */
#define QUIET_MS 1000
#define BUFFERED_MESSAGES 128
#define LAST_HOP 0x80000000U /* marks a request id in nng's header */

struct call {
    TAILQ_ENTRY(call) link;
    uint64_t id;
    link_done_fn *done;
    void *arg;
};

struct link {
    SLIST_ENTRY(link) all;
    const struct seat *seat;
    nng_socket socket;
    int hangup_fd;
    struct watch receiving, hangup;
    struct timer silence;
    TAILQ_HEAD(, call) calls;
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

static void finish(struct link *link, struct call *call, struct outcome *outcome)
{
    TAILQ_REMOVE(&link->calls, call, link);
    outcome->arrived = true;
    call->done(call->arg, outcome);
    free(call);
}

static void fail_all(struct link *link, const struct error *why)
{
    uint64_t last_id = link->last_id;
    for (struct call *call; (call = TAILQ_FIRST(&link->calls)) && call->id <= last_id;)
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
static bool post(struct link *link, uint64_t id, const char *tool, json_t *arguments,
                 struct error *err)
{
    AUTO_MSG struct msg msg = {MSG_CALL, 1, id,
                               json_pack("{sssO*}", "tool", tool, "arguments", arguments)};
    nng_msg *envelope;
    if (nng_msg_alloc(&envelope, 0) != 0)
        return error_set(err, ERROR_RESOURCE, "There is no memory for a message.");
    nng_msg_header_append_u32(envelope, LAST_HOP | (uint32_t)id);
    if (wire_pack(link->seat->folder, &msg, envelope, NULL, err)) {
        if (nng_sendmsg(link->socket, envelope, NNG_FLAG_NONBLOCK) == 0)
            return true;
        error_fill(err, ERROR_TIMEOUT, "The server of %.*s takes no more calls.", SHORT_ID_LENGTH,
                   link->seat->id);
    }
    nng_msg_free(envelope);
    return false;
}

static void on_silent(void *arg)
{
    struct link *link = arg;
    struct error why;
    error_fill(&why, ERROR_TIMEOUT,
               "The server of %.*s has not answered for %d s. What was asked may still be done.",
               SHORT_ID_LENGTH, link->seat->id, LIMIT_SILENCE_MS / 1000);
    fail_all(link, &why);
}

/* The server answers `status` by itself, whatever the computer is doing. No call has the id 0. */
static void on_quiet(void *arg)
{
    struct link *link = arg;
    if (TAILQ_EMPTY(&link->calls))
        return;
    post(link, 0, "status", NULL, NULL);
    timer_start(&link->silence, LIMIT_SILENCE_MS - QUIET_MS, on_silent, link);
}

static void read_answer(const struct msg *answer, struct outcome *outcome)
{
    if (!answer_check(answer, &outcome->err))
        return;
    const json_t *error = json_object_get(answer->body, "error");
    if (error) {
        error_fill(&outcome->err, error_code_named(json_get_text(error, "code", NULL)), "%s",
                   json_get_text(error, "message", ""));
        return;
    }
    outcome->result = json_incref(json_object_get(answer->body, "result"));
    const json_t *blocks = json_object_get(answer->body, "blocks");
    for (size_t i = 0; i < json_array_size(blocks) && !outcome->image_type; i++) {
        const json_t *block = json_array_get(blocks, i);
        size_t size = answer_image_size(block);
        if (size > 0 && base64_decode(&outcome->image, answer->blob.data, size))
            outcome->image_type = xstrdup(json_get_text(block, "mimeType", ""));
    }
}

static bool receive(struct link *link)
{
    nng_msg *envelope;
    if (link->broken || nng_recvmsg(link->socket, &envelope, NNG_FLAG_NONBLOCK) != 0)
        return false;
    AUTO_MSG struct msg answer = {0};
    bool understood = wire_unpack(link->seat->folder, envelope, &answer, &link->why);
    nng_msg_free(envelope);
    if (!understood) {
        error_fill_prefix(&link->why, "The server's answer makes no sense");
        set_broken(link);
        return false;
    }
    timer_start(&link->silence, QUIET_MS, on_quiet, link);
    struct call *call;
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
               "%.*s has been closed, or its server has ended.", SHORT_ID_LENGTH, link->seat->id);
    set_broken(link);
}

/* Runs on a thread of nng's. */
static void on_pipe_removed(UNUSED nng_pipe pipe, UNUSED nng_pipe_ev event, void *link)
{
    eventfd_write(((const struct link *)link)->hangup_fd, 1);
}

/* Not by wire_open(), whose dial blocks until the other end has spoken. */
static int dial(struct link *link)
{
    AUTO_FREE char *url = xformat("ipc://%s/" WIRE_CONTROL_SOCKET, link->seat->folder);
    int fault = nng_req0_open_raw(&link->socket);
    if (fault)
        return fault;
    link->hangup_fd = eventfd(0, EFD_CLOEXEC);
    if (link->hangup_fd < 0 || wire_receive_fd(link->socket) < 0)
        return NNG_ENOFILES;
    nng_socket_set_size(link->socket, NNG_OPT_RECVMAXSZ, 2 * LIMIT_WIRE_BYTES);
    nng_socket_set_int(link->socket, NNG_OPT_SENDBUF, BUFFERED_MESSAGES);
    nng_socket_set_int(link->socket, NNG_OPT_RECVBUF, BUFFERED_MESSAGES);
    nng_pipe_notify(link->socket, NNG_PIPE_EV_REM_POST, on_pipe_removed, link);
    return nng_dial(link->socket, url, NULL, NNG_FLAG_NONBLOCK);
}

static bool reach(struct link *link, struct error *err)
{
    const struct seat *seat = link->seat;
    if (processes_is_stopped(processes_find(seat->server_pid)))
        return error_set(err, ERROR_TIMEOUT,
                         "The server of %.*s is stopped. `kill -CONT %d` lets it go on.",
                         SHORT_ID_LENGTH, seat->id, seat->server_pid);
    int fault = dial(link);
    return !fault || error_set(err, ERROR_FAILED, "Cannot reach the server of %.*s: %s.",
                               SHORT_ID_LENGTH, seat->id, nng_strerror(fault));
}

struct link *link_open(const struct seat *seat)
{
    struct link *link = xalloc(sizeof(*link));
    *link = (struct link){.seat = seat, .calls = TAILQ_HEAD_INITIALIZER(link->calls)};
    SLIST_INSERT_HEAD(&links, link, all);
    link->broken = !reach(link, &link->why);
    if (!link->broken) {
        watch_start(&link->receiving, wire_receive_fd(link->socket), EV_READ, on_receivable, link);
        watch_start(&link->hangup, link->hangup_fd, EV_READ, on_hangup, link);
    }
    return link;
}

struct link *link_find(const char *short_id, struct error *err)
{
    const struct seat *seat = roster_find(short_id, err);
    return seat ? link_open(seat) : NULL;
}

const struct seat *link_seat(const struct link *link)
{
    return link->seat;
}

bool link_is_broken(const struct link *link, struct error *why)
{
    if (link->broken)
        *why = link->why;
    return link->broken;
}

void link_send(struct link *link, const char *tool, json_t *arguments, link_done_fn *done,
               void *arg)
{
    struct call *call = xalloc(sizeof(*call));
    *call = (struct call){.id = ++link->last_id, .done = done, .arg = arg};
    TAILQ_INSERT_TAIL(&link->calls, call, link);
    if (link->broken || !post(link, call->id, tool, arguments, &link->why))
        set_broken(link);
    else if (!timer_running(&link->silence))
        timer_start(&link->silence, QUIET_MS, on_quiet, link);
    json_decref(arguments);
}

static void keep_outcome(void *place, struct outcome *outcome)
{
    *(struct outcome *)place = *outcome;
}

void link_begin(struct link *link, const char *tool, json_t *arguments, struct outcome *outcome)
{
    *outcome = (struct outcome){0};
    link_send(link, tool, arguments, keep_outcome, outcome);
}

bool link_await(const struct outcome *outcome, struct error *err)
{
    while (!outcome->arrived)
        loop_turn();
    return outcome->result || error_set(err, outcome->err.code, "%s", outcome->err.text);
}

json_t *link_call(struct link *link, const char *tool, json_t *arguments, struct error *err)
{
    AUTO_OUTCOME struct outcome outcome = {0};
    link_begin(link, tool, arguments, &outcome);
    return link_await(&outcome, err) ? TAKE(outcome.result) : NULL;
}
