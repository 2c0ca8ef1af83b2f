/* Clients of a server that listens: one whose connections are lost, and others who behave badly
 * while the trial's own calls are under way. */
#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/ops/op.h"
#include "tests/faults/patience.h"
#include "tests/faults/remote.h"
#include "tests/faults/trial.h"

#define MORE_THAN_STRANGERS 1100
#define DRIBBLERS 40
#define BABBLES 50
#define LIST "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}"

static bool is_dropped(const char *message)
{
    json_auto_t *parsed = json_parse(message, strlen(message));
    const struct request *request = server_request(json_get_int(parsed, "id", 0));
    return !request || request->cancelled;
}

static bool lose_connections(struct trial *trial)
{
    for (int times = dice_between(&trial->dice, 1, 4); times > 0; times--)
        remote_lose_connections(&trial->dice, is_dropped);
    return true;
}

/* The answers are then on their way, or have been kept. */
static bool lose_answers(struct trial *trial)
{
    trial->cue->gate = PHASE_NONE;
    for (int times = 0; times < 8; times++)
        remote_lose_connections(&trial->dice, is_dropped);
    return true;
}

static bool cancel_all(struct trial *trial)
{
    trial_cancel_all(trial);
    return true;
}

static void close_after_witness(const int *fds, size_t count)
{
    rig_ask_witness();
    for (size_t i = 0; i < count; i++)
        close(fds[i]);
}

static bool dribble(struct trial *trial)
{
    int fds[DRIBBLERS];
    AUTO_BUF struct buf request = {0};
    remote_write_post(&request, REMOTE_TOKEN, LIST, false);
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        fds[i] = remote_dial();
        fd_write_all(fds[i], request.data, dice_below(&trial->dice, request.size));
    }
    close_after_witness(fds, COUNT_OF(fds));
    return true;
}

static bool never_read(UNUSED struct trial *trial)
{
    int fd = remote_dial();
    AUTO_BUF struct buf requests = {0};
    while (requests.size < 64 * KIB)
        remote_write_post(&requests, REMOTE_TOKEN, LIST, false);
    if (!AWAIT_BRISKLY(send(fd, requests.data, requests.size, MSG_DONTWAIT) <
                       (ssize_t)requests.size))
        rig_fail("the server reads without end from a client that reads nothing");
    close_after_witness(&fd, 1);
    return true;
}

static bool crowd(UNUSED struct trial *trial)
{
    int fds[MORE_THAN_STRANGERS];
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 2 * COUNT_OF(fds)));
    setrlimit(RLIMIT_NOFILE, &files);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        fds[i] = remote_dial();
    close_after_witness(fds, COUNT_OF(fds));
    return true;
}

static bool babble(struct trial *trial)
{
    for (int i = 0; i < BABBLES; i++) {
        AUTO_BUF struct buf request = {0};
        AUTO_FD int fd = remote_dial();
        remote_write_post(&request, REMOTE_TOKEN, LIST, false);
        for (int spoiled = dice_between(&trial->dice, 1, 6); spoiled > 0; spoiled--)
            request.data[dice_below(&trial->dice, request.size)] = (char)dice_roll(&trial->dice);
        fd_write_all(fd, request.data, request.size);
    }
    return true;
}

static void expect(const struct buf *request, int status, const char *words)
{
    AUTO_BUF struct buf answer = {0};
    if (remote_exchange(request, &answer) != status || !strstr(buf_text(&answer), words))
        rig_fail("the answer should have been %d with \"%s\": %.400s", status, words,
                 buf_text(&answer));
}

static void try_to_close(const struct trial *trial, const char *token, int status,
                         const char *words)
{
    AUTO_BUF struct buf request = {0};
    AUTO_FREE char *call =
        xformat("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/"
                "call\",\"params\":{\"name\":\"%s\",\"arguments\":{\"computer_id\":\"%s\"}}}",
                op_close.name, cue_computer_id(trial->cue));
    remote_write_post(&request, token, call, true);
    expect(&request, status, words);
}

static bool close_with_wrong_token(struct trial *trial)
{
    try_to_close(trial, REMOTE_TOKEN "0", 401, "WWW-Authenticate");
    return true;
}

/* It has the same session id, and names each request's id. */
static bool meddle_as_other_owner(struct trial *trial)
{
    try_to_close(trial, REMOTE_OTHER_TOKEN, 200, "No build computer has this id");
    for (int64_t id = trial->start->id; id <= server.last_id; id++) {
        AUTO_BUF struct buf request = {0};
        AUTO_FREE char *cancel = xformat("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/"
                                         "cancelled\",\"params\":{\"requestId\":%lld}}",
                                         (long long)id);
        remote_write_post(&request, REMOTE_OTHER_TOKEN, cancel, true);
        expect(&request, 202, "");
    }
    return true;
}

static bool send_too_much(UNUSED struct trial *trial)
{
    AUTO_BUF struct buf request = {0};
    AUTO_FREE char *message = xformat("%*s", (int)LIMIT_REQUEST_BYTES + 1, LIST);
    remote_write_post(&request, REMOTE_TOKEN, message, true);
    buf_truncate(&request, 256 * KIB);
    expect(&request, 413, "over the limit");
    return true;
}

void http_faults_enlist(void)
{
    static const struct fault faults[] = {
        {"loses-connections", IN_ANY, FATE_UNHARMED, TRAIT_HTTP, .strike = lose_connections},
        {"loses-answers", IN_START | IN(ACTING) | IN(CLOSING), FATE_UNHARMED, TRAIT_HTTP,
         .strike = lose_answers},
        {"cancels", IN_START | IN(ACTING), FATE_UNHARMED, TRAIT_HTTP, .strike = cancel_all},
        {"dribbles", IN_ANY, FATE_UNHARMED, TRAIT_HTTP, .strike = dribble},
        {"never-reads", IN_ANY, FATE_UNHARMED, TRAIT_HTTP, .strike = never_read},
        {"crowds", IN_ANY, FATE_UNHARMED, TRAIT_HTTP, .strike = crowd},
        {"babbles", IN_ANY, FATE_UNHARMED, TRAIT_HTTP, .strike = babble},
        {"wrong-token", IN_ANY, FATE_UNHARMED, TRAIT_HTTP, .strike = close_with_wrong_token},
        {"other-owner", IN_ANY, FATE_UNHARMED, TRAIT_HTTP, .strike = meddle_as_other_owner},
        {"too-large", IN_ANY, FATE_UNHARMED, TRAIT_HTTP, .strike = send_too_much},
    };
    catalogue_add("http", faults, COUNT_OF(faults));
}
