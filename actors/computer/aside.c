#include "actors/computer/aside.h"

#include <stdio.h>

#include "actors/computer/action_log.h"
#include "actors/computer/journal.h"
#include "actors/computer/ready.h"
#include "actors/computer/reply.h"
#include "actors/computer/session.h"
#include "actors/runtime/loop.h"
#include "proto/text.h"

#define LIMIT_ASIDE_MS 30000

struct aside {
    LIST_ENTRY(aside) link;
    uint64_t call_id;
    struct request *request; /* one that the driver has; or else a wait for the log: */
    int64_t from;
    struct timer deadline;
};

static LIST_HEAD(, aside) asides;

static void forget(struct aside *aside)
{
    LIST_REMOVE(aside, link);
    timer_stop(&aside->deadline);
    if (aside->request)
        session_cancel(aside->request);
    free(aside);
}

static void refuse(struct aside *aside, const struct error *why)
{
    reply_refuse(aside->call_id, why, "no");
    forget(aside);
}

void aside_abort(const struct error *why)
{
    while (!LIST_EMPTY(&asides))
        refuse(LIST_FIRST(&asides), why);
}

static void answer(struct aside *aside, json_t *members, json_t *blocks, struct buf *images)
{
    struct reply reply;
    reply_init(&reply);
    json_object_update_missing(reply.result, members);
    if (images)
        reply_add_content(&reply, blocks, images);
    reply_send(&reply, aside->call_id, true);
    forget(aside);
}

static void answer_log(void *arg)
{
    struct aside *aside = arg;
    json_auto_t *members = action_log_read(aside->from);
    answer(aside, members, NULL, NULL);
}

static void on_logged(UNUSED const json_t *entry)
{
    struct aside *aside, *next;
    LIST_FOREACH_SAFE (aside, &asides, link, next)
        if (!aside->request && action_log_ended() > aside->from)
            answer_log(aside);
}

static void await_log(struct aside *aside, const json_t *arguments)
{
    static struct log_listener listener;
    if (!listener.fn) {
        listener.fn = on_logged;
        action_log_listen(&listener);
    }
    aside->from = json_get_int(arguments, "from", 0);
    timer_start(&aside->deadline,
                action_log_ended() > aside->from ? 0 : json_get_int(arguments, "wait_ms", 0),
                answer_log, aside);
}

static void on_route_answered(void *arg, struct response *response)
{
    struct aside *aside = arg;
    aside->request = NULL;
    if (!response->body) {
        bool refused = response->status / 100 == 4;
        error_fill(&response->err, refused ? ERROR_INVALID_REQUEST : ERROR_FAILED,
                   "The computer's driver %s: %s", refused ? "refused" : "failed",
                   response->err.text);
        refuse(aside, &response->err);
        return;
    }
    json_auto_t *blocks = response->images.size == 0
                              ? json_array()
                              : json_pack("[{sssssI}]", "type", "image", "mimeType",
                                          json_get_text(response->body, "mime_type", "image/png"),
                                          "data", (json_int_t)response->images.size);
    json_object_del(response->body, "data");
    answer(aside, response->body, blocks, &response->images);
}

/* On another driver a look is a screenshot, which makes a frame. */
static void on_screenshot(void *arg, struct response *response)
{
    json_t *frame = json_object_get(response->body, "structuredContent");
    if (response->body && response->images.size == 0) {
        error_fill(&response->err, ERROR_FAILED, "%s",
                   json_get_text(frame, "message", "no image came"));
        json_decref(TAKE(response->body));
    }
    if (!response->body) {
        on_route_answered(arg, response);
        return;
    }
    struct aside *aside = arg;
    aside->request = NULL;
    snprintf(journal->operator_frame, sizeof(journal->operator_frame), "%s",
             json_get_text(frame, "frame_id", ""));
    answer(aside, frame, json_object_get(response->body, "content"), &response->images);
}

static bool ask_driver(struct aside *aside, const char *tool, json_t *arguments, struct error *err)
{
    json_auto_t *sent = json_copy(arguments);
    json_object_del(sent, "computer_id");
    struct request_spec spec = {.timeout_ms = LIMIT_ASIDE_MS + json_get_int(sent, "wait_ms", 0)};
    request_done_fn *done = on_route_answered;
    if (!session_is_open())
        return error_set(err, ERROR_FAILED, "The computer is still starting. Try again soon.");
    if (text_is(tool, "readiness")) {
        spec.path = READY_STATUS_PATH;
    } else if (session_is_ours()) {
        spec.has_image = text_is(tool, "look");
        spec.path = spec.has_image ? CARREL_OP("look") : CARREL_OP("tail");
        spec.body = sent;
    } else if (text_is(tool, "look")) {
        json_object_del(sent, "after");
        json_object_del(sent, "wait_ms");
        /* Set now, since the agent's next call may pass this one. */
        if (!*journal->operator_frame)
            snprintf(journal->operator_frame, sizeof(journal->operator_frame), "%s",
                     journal->agent_frame);
        spec.tool = "computer_screenshot";
        spec.body = sent;
        done = on_screenshot;
    } else {
        return error_set(err, ERROR_UNAVAILABLE, "This computer's driver has no %s.", tool);
    }
    aside->request = session_send(&spec, done, aside);
    return true;
}

void aside_serve(uint64_t call_id, const char *tool, json_t *arguments)
{
    struct aside *aside = xalloc(sizeof(*aside));
    aside->call_id = call_id;
    LIST_INSERT_HEAD(&asides, aside, link);
    struct error err;
    if (text_is(tool, "log"))
        await_log(aside, arguments);
    else if (!ask_driver(aside, tool, arguments, &err))
        refuse(aside, &err);
}
