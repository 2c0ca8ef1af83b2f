/* Bad operators, on a computer's control socket. After each, a good one must still be served. */
#include <signal.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/calls.h"
#include "proto/ops/op.h"
#include "tests/faults/patience.h"
#include "tests/faults/processes.h"
#include "tests/faults/raw.h"
#include "tests/faults/spoil.h"
#include "tests/faults/trial.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>

/* In a close the socket may go at any moment, which to an operator looks like any other refusal. */
#define IN_SERVICE (IN_START | IN_USE)

#define FLOOD_REQUESTS 400
#define CROWD 48
#define STOPPING_MS 20
#define REQUEST_ID_MARK 0x80000000U

/* Takes the reference of `arguments`, which may be NULL. */
static struct msg make_call(const char *tool, json_t *arguments)
{
    return (struct msg){MSG_CALL, 1, 1, json_pack("{ssso*}", "tool", tool, "arguments", arguments)};
}

/* Sends the bytes on a new link. False if that link is ended instead of being answered. */
static bool exchange(const struct trial *trial, const struct buf *bytes, struct msg *answer)
{
    nng_socket socket;
    struct error err;
    AUTO_FREE char *url = xformat("ipc://%s/" CONTROL_SOCKET, trial->cue->folder);
    if (nng_req0_open(&socket) != 0 || nng_dial(socket, url, NULL, 0) != 0)
        rig_fail("an operator cannot connect");
    nng_socket_set_ms(socket, NNG_OPT_REQ_RESENDTIME, NNG_DURATION_INFINITE);
    nng_socket_set_ms(socket, NNG_OPT_SENDTIMEO, PATIENCE_MS);
    nng_socket_set_ms(socket, NNG_OPT_RECVTIMEO, PATIENCE_MS);
    nng_msg *reply = NULL;
    int fault = nng_send(socket, bytes->data, bytes->size, 0);
    fault = fault ? fault : nng_recvmsg(socket, &reply, 0);
    nng_close(socket);
    if (fault == NNG_ETIMEDOUT)
        rig_fail("an operator is neither answered nor dropped");
    if (fault)
        return false;
    if (!msg_decode(nng_msg_body(reply), nng_msg_len(reply), answer, &err))
        rig_fail("an operator got a bad answer: %s", err.text);
    nng_msg_free(reply);
    return true;
}

/* Gives whether the call succeeded. It must be answered either way. */
static bool ask(const struct trial *trial, const struct msg *call)
{
    AUTO_BUF struct buf bytes = {0};
    AUTO_MSG struct msg answer = {0};
    msg_encode(&bytes, call);
    if (!exchange(trial, &bytes, &answer))
        rig_fail("an operator with a well-formed message was dropped");
    json_auto_t *result = json_parse(answer.blob.data, answer.blob.size);
    if (!json_is_array(json_object_get(result, "content")))
        rig_fail("an operator's answer holds no result");
    return !json_get_bool(result, "isError");
}

static bool expect_success(const struct trial *trial, const char *tool)
{
    AUTO_MSG struct msg call = make_call(tool, NULL);
    if (!AWAIT(ask(trial, &call)))
        rig_fail("a good operator's %s is refused", tool);
    return true;
}

static bool send_spoilt(struct trial *trial)
{
    AUTO_MSG struct msg call = make_call("status", NULL), answer = {0};
    AUTO_BUF struct buf bytes = {0};
    spoil_message(trial->fault->detail, &call, &trial->dice, &bytes);
    if (exchange(trial, &bytes, &answer))
        rig_fail("an operator's bad message was answered");
    return expect_success(trial, "status");
}

static bool send_odd_call(struct trial *trial)
{
    AUTO_MSG struct msg call = make_call("log", json_pack("{si}", "from", 0));
    spoil_json(call.body, &trial->dice);
    AUTO_BUF struct buf bytes = {0};
    AUTO_MSG struct msg answer = {0};
    msg_encode(&bytes, &call);
    exchange(trial, &bytes, &answer); /* a call that has lost its name is dropped */
    return expect_success(trial, "status");
}

/* The same request over and over, with no answer read, and then it is gone. */
static bool flood(struct trial *trial)
{
    static const char *const tools[] = {"status", "log", "readiness", "no such tool"};
    AUTO_MSG struct msg call = make_call(DICE_PICK(&trial->dice, tools), NULL);
    AUTO_BUF struct buf body = {0}, bytes = {0};
    msg_encode(&body, &call);
    raw_add_greeting(&bytes, RAW_REQUEST);
    for (int i = 0; i < FLOOD_REQUESTS; i++)
        raw_add_message(&bytes, REQUEST_ID_MARK | 1, &body);
    AUTO_FD int fd = raw_connect(trial->cue->folder, CONTROL_SOCKET);
    fd_write_all(fd, bytes.data, bytes.size);
    rig_ask_witness();
    trial->cue->gate =
        PHASE_NONE; /* its calls that wait for the driver use up the operators' share */
    fd_close(&fd);
    return expect_success(trial, "status");
}

/* They stay until the next crowd comes, so the server must close its socket on them. */
static bool stall_in_a_crowd(struct trial *trial)
{
    static int crowd[CROWD];
    static size_t count;
    while (count > 0)
        close(crowd[--count]);
    for (size_t wanted = 1 + dice_below(&trial->dice, CROWD); count < wanted;)
        crowd[count++] = raw_stall(trial->cue->folder, CONTROL_SOCKET, RAW_REQUEST, &trial->dice);
    return expect_success(trial, "status");
}

static bool speak_no_nng(struct trial *trial)
{
    AUTO_BUF struct buf bytes = {0};
    if (dice_below(&trial->dice, 2))
        raw_add_greeting(&bytes, dice_below(&trial->dice, 2) ? RAW_REQUEST : RAW_PAIR);
    dice_add_bytes(&trial->dice, &bytes, 1 + dice_below(&trial->dice, 64));
    AUTO_FD int fd = raw_connect(trial->cue->folder, CONTROL_SOCKET);
    fd_write_all(fd, bytes.data, bytes.size);
    return expect_success(trial, "status");
}

/* It has gone before the server, which is held still for that, can greet it. */
static bool hang_up_at_once(struct trial *trial)
{
    processes_signal(server.pid, SIGSTOP);
    AWAIT_WITHIN(STOPPING_MS, false);
    close(raw_connect(trial->cue->folder, CONTROL_SOCKET));
    processes_signal(server.pid, SIGCONT);
    expect_success(trial, "status"); /* which may be accepted before the other has failed */
    return expect_success(trial, "status");
}

static bool restart(struct trial *trial)
{
    return expect_success(trial, "restart");
}

static bool close_under_the_agent(struct trial *trial)
{
    trial->abandoned = true;
    trial->cue->gate = PHASE_NONE;
    return expect_success(trial, op_close.name);
}

void operator_enlist(void)
{
    static const struct fault faults[] = {
        {"flood", IN_SERVICE, FATE_UNHARMED, .strike = flood},
        {"half-a-message", IN_SERVICE, FATE_UNHARMED, .strike = stall_in_a_crowd},
        {"hang-up", IN_SERVICE, FATE_UNHARMED, .strike = hang_up_at_once},
        {"not-nng", IN_SERVICE, FATE_UNHARMED, .strike = speak_no_nng},
        {"tamper", IN_SERVICE, FATE_UNHARMED, .strike = send_odd_call},
        {"restarts", IN_SERVICE, FATE_KEPT, TRAIT_NEW_ACTOR, "an operator asked", restart},
        {"closes", IN_SERVICE, FATE_UNHARMED, .strike = close_under_the_agent},
    };
    catalogue_add("operator", faults, COUNT_OF(faults));
    for (const struct spoiler *spoiler = spoilers; spoiler->name; spoiler++)
        catalogue_add("operator",
                      &(struct fault){spoiler->name, IN_SERVICE, FATE_UNHARMED,
                                      .logged = "dropping an operator", .strike = send_spoilt,
                                      .detail = spoiler},
                      1);
}
