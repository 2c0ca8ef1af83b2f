#include "actors/computer/uplink.h"

#include <poll.h>
#include <unistd.h>

#include "actors/computer/journal.h"
#include "actors/runtime/link/mailbox.h"
#include "actors/runtime/loop/log.h"
#include "proto/calls.h"
#include "proto/text.h"

#define LIMIT_LINE_BYTES 200

/* A ping may wait behind a thousand calls, so the status also goes unasked after so many. */
#define MESSAGES_PER_REPORT 64

static struct mailbox box;
static uplink_fn *receive;
static json_t *status;
static int heard_in_silence;

static void on_message(UNUSED void *arg, struct msg *msg, const struct error *fault)
{
    struct error err;
    if (!msg || (msg->type != MSG_PING && !receive(msg, &err))) {
        log_line("%s: ending the link to the supervisor: %s", journal_computer_id(),
                 msg ? err.text : fault->text);
        _exit(EXIT_FAILURE);
    }
    if (msg->type == MSG_PING || ++heard_in_silence >= MESSAGES_PER_REPORT)
        uplink_report();
}

bool uplink_open(const char *link, uplink_fn *fn, struct error *err)
{
    receive = fn;
    status = json_object();
    box = (struct mailbox){on_message, NULL, ACTOR_FD_ANSWERS, ACTOR_FD_CALLS};
    return mailbox_open(&box, journal_folder(), link, false, err);
}

bool uplink_supervisor_is_gone(void)
{
    /* A dying process closes its sockets a moment before its pidfd says so. */
    const int moment_ms = 200;
    return poll(&(struct pollfd){.fd = ACTOR_FD_SERVER, .events = POLLIN}, 1, moment_ms) == 1;
}

void uplink_close(void)
{
    mailbox_close(&box);
}

bool uplink_post(struct msg *msg, struct error *err)
{
    heard_in_silence = 0;
    return mailbox_post(&box, *msg, err);
}

void uplink_tell(enum msg_type type, json_t *body)
{
    AUTO_MSG struct msg msg = {.type = type, .body = body};
    uplink_post(&msg, NULL);
}

void uplink_set(const char *name, json_t *value)
{
    JSON_PUT(status, {name, value});
}

void uplink_report(void)
{
    uplink_tell(MSG_STATUS, json_incref(status));
}

void uplink_set_phase(const char *phase)
{
    uplink_set("phase", json_string(phase));
    uplink_set_line("");
}

void uplink_set_line(const char *line)
{
    uplink_set("line", json_bytes(line, utf8_prefix(line, strlen(line), LIMIT_LINE_BYTES)));
}
