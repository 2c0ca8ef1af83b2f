#include "supervisor/control.h"

#include <unistd.h>

#include "actors/runtime/log.h"
#include "actors/runtime/wire.h"
#include "mcp/tool_operator.h"

#include <nng/protocol/reqrep0/rep.h>

#define LIMIT_OPERATOR_CALLS 64

/* Closing a socket drops the replies that are still on their way. */
#define LINGER_MS 1000

struct control {
    nng_socket socket;
    char *folder, *computer_id;
    struct watch receiving;
    struct timer linger;
    int64_t replied_ms;
    size_t open_calls;
    /* An operator that went leaves its reply's file, so only the latest of those are kept. */
    struct spill_name spills[LIMIT_OPERATOR_CALLS];
    size_t spill_count;
    control_fn *fn;
    struct computer *computer;
};

struct request {
    struct control *control;
    nng_msg *envelope; /* its header leads back to the operator */
    uint64_t id;
};

static void keep_spill(struct control *control, const struct spill_name *name)
{
    struct spill_name *slot = &control->spills[control->spill_count++ % LIMIT_OPERATOR_CALLS];
    AUTO_FREE char *oldest = xformat("%s/%s", control->folder, slot->text);
    if (slot->text[0])
        unlink(oldest);
    *slot = *name;
}

static void on_answer(void *arg, const struct msg *answer)
{
    AUTO_FREE struct request *request = arg;
    struct control *control = request->control;
    struct msg reply = {MSG_ANSWER, 1, request->id, answer->body, answer->blob};
    struct spill_name spill = {0};
    struct error err;
    if (!wire_pack(control->folder, &reply, request->envelope, &spill, &err)) {
        AUTO_MSG struct msg failure = {MSG_ANSWER, 1, request->id, answer_failure(&err, NULL)};
        wire_pack(control->folder, &failure, request->envelope, NULL, NULL);
    }
    if (spill.text[0])
        keep_spill(control, &spill);
    if (nng_sendmsg(control->socket, request->envelope, NNG_FLAG_NONBLOCK) != 0)
        nng_msg_free(request->envelope);
    control->replied_ms = loop_now_ms();
    control->open_calls--;
}

static void serve(struct control *control, nng_msg *envelope, const struct msg *msg)
{
    struct request *request = xalloc(sizeof(*request));
    *request = (struct request){control, envelope, msg->id};
    size_t size = nng_msg_len(envelope);
    nng_msg_clear(envelope);
    control->open_calls++;

    const struct asker asker = {request, on_answer, .is_operator = true};
    const char *name = json_get_text(msg->body, "tool", "");
    const struct tool *tool = tool_for_operator(name);
    json_auto_t *given = json_pack("{ss}", "computer_id", control->computer_id);
    json_object_update_missing(given, json_object_get(msg->body, "arguments"));
    json_t *refusal = NULL;
    json_auto_t *arguments = tool ? tool_check(tool, given, &refusal) : NULL;
    struct call *call = call_new(tool ? tool->name : "", arguments, size, &asker);
    if (!tool)
        call_fail(call, NULL, ERROR_INVALID_REQUEST, "An operator has no call \"%.64s\".", name);
    else if (refusal)
        call_answer_with(call, refusal);
    else if (control->open_calls > LIMIT_OPERATOR_CALLS)
        call_fail(call, NULL, ERROR_RESOURCE,
                  "Operators have %d calls open on this computer, which is the limit.",
                  LIMIT_OPERATOR_CALLS);
    else
        control->fn(control->computer, call);
}

static bool read_request(struct control *control, nng_msg *envelope, struct msg *msg,
                         struct error *err)
{
    uint64_t uid;
    if (nng_pipe_get_uint64(nng_msg_get_pipe(envelope), NNG_OPT_IPC_PEER_UID, &uid) != 0 ||
        uid != geteuid())
        return error_set(err, ERROR_FAILED, "it has gone, or is another user");
    if (!wire_unpack(control->folder, envelope, msg, err))
        return error_prefix(err, "a bad message");
    return msg->type == MSG_CALL ||
           error_set(err, ERROR_FAILED, "it sent a %s, not a call", msg_type_name(msg->type));
}

static void on_receivable(void *arg)
{
    struct control *control = arg;
    nng_msg *envelope;
    if (nng_recvmsg(control->socket, &envelope, NNG_FLAG_NONBLOCK) != 0)
        return;
    AUTO_MSG struct msg msg = {0};
    struct error err;
    if (read_request(control, envelope, &msg, &err)) {
        serve(control, envelope, &msg);
        return;
    }
    log_line("%s: dropping an operator: %s", control->computer_id, err.text);
    nng_pipe_close(nng_msg_get_pipe(envelope));
    nng_msg_free(envelope);
}

struct control *control_open(const char *folder, const char *computer_id, control_fn *fn,
                             struct computer *computer, struct error *err)
{
    /* A raw socket lets requests be answered in any order. */
    AUTO_FREE struct control *control = xalloc(sizeof(*control));
    if (!wire_open(&control->socket, nng_rep0_open_raw, folder, WIRE_CONTROL_SOCKET, true, err))
        return NULL;
    nng_socket_set_int(control->socket, NNG_OPT_SENDBUF, 2 * LIMIT_OPERATOR_CALLS);
    control->folder = xstrdup(folder);
    control->computer_id = xstrdup(computer_id);
    control->fn = fn;
    control->computer = computer;
    watch_start(&control->receiving, wire_receive_fd(control->socket), EV_READ, on_receivable,
                control);
    return TAKE(control);
}

static void free_control(void *arg)
{
    struct control *control = arg;
    wire_close(control->socket);
    free(control->folder);
    free(control->computer_id);
    free(control);
}

void control_close(struct control *control)
{
    if (!control)
        return;
    watch_stop(&control->receiving);
    timer_start(&control->linger, control->replied_ms + LINGER_MS - loop_now_ms(), free_control,
                control);
}
