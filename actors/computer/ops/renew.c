#include "actors/computer/ops/renew.h"

#include <errno.h>
#include <sys/socket.h>

#include "actors/computer/await.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/boot.h"
#include "actors/computer/queue.h"
#include "actors/computer/ready.h"
#include "actors/computer/record/recorder.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"

#define LIMIT_RENEWAL_MS 120000

struct answer {
    int fd;
    struct buf line;
    bool over;
};

static const char *renewal_socket(void)
{
    return json_get_text(helper_address(), "renewal_socket", NULL);
}

static void on_readable(void *arg)
{
    struct answer *answer = arg;
    ssize_t got = fd_read_some(answer->fd, &answer->line, 4 * KIB);
    answer->over |= got == 0 || (got < 0 && errno != EAGAIN);
}

static bool replace_sandbox(struct error *err)
{
    uplink_set_phase("replacing the computer");
    AUTO_FD int fd = socket_connect_unix(renewal_socket(), SOCK_NONBLOCK);
    if (fd < 0)
        return error_errno(err, "reach the computer's helper");
    struct answer answer = {.fd = fd};
    struct watch watch = {0};
    watch_start(&watch, fd, EV_READ, on_readable, &answer);
    bool over = await_flag(&answer.over, LIMIT_RENEWAL_MS, err);
    watch_stop(&watch);
    json_auto_t *said = json_parse(answer.line.data, answer.line.size);
    buf_free(&answer.line);
    return over && !json_to_error(said, err) &&
           (said || error_set(err, ERROR_FAILED, "its helper gave no answer"));
}

/* The start's frame is taken again, so that points mean what they meant then. */
static bool boot(struct error *err)
{
    AUTO_FREE char *path = journal_path("plan.json");
    json_auto_t *plan = file_read_json(AT_FDCWD, path, err);
    AUTO_RESPONSE struct response shot = {0};
    return plan && boot_await(loop_now_ms() + ready_limit_ms(), journal->record_after_boot,
                              json_object_get(plan, "screenshot"), &shot, err);
}

static bool go_on(struct error *err)
{
    if (journal->unfinished == UNFINISHED_RENEWAL) {
        if (!recorder_conclude(err) || !replace_sandbox(err))
            return false;
        journal->unfinished = UNFINISHED_BOOT;
        journal->holder = HOLDER_NONE;
    }
    bool booted = boot(err);
    if (booted || !await_interrupted(NULL))
        journal->unfinished = UNFINISHED_NONE;
    return booted;
}

static void give_up(struct error cause)
{
    error_fill_prefix(&cause, "a reset to the start failed");
    queue_lose(cause.text);
}

void renew_finish(void)
{
    struct error err;
    if (!go_on(&err))
        give_up(err);
}

bool renew_computer(struct reply *reply)
{
    if (!renewal_socket()) {
        reply_set_applied(reply, "no");
        return error_set(&reply->err, ERROR_INVALID_REQUEST,
                         "The %s provider cannot reset a whole computer. Close it and start "
                         "another, or use local or docker.",
                         json_get_text(helper_address(), "provider", "chosen"));
    }
    journal->record_after_boot = recorder_is_on();
    journal->unfinished = UNFINISHED_RENEWAL;
    if (go_on(&reply->err))
        return true;
    bool replaced = journal->unfinished != UNFINISHED_RENEWAL;
    reply_set_applied(reply, replaced ? "yes" : "unknown");
    if (!replaced && !await_interrupted(NULL))
        give_up(reply->err);
    return !await_interrupted(&reply->err) &&
           error_prefix(&reply->err, "The reset was done, but the computer is not ready");
}
