#include "actors/computer/queue.h"

#include <bsd/sys/queue.h>

#include "actors/computer/apps.h"
#include "actors/computer/aside.h"
#include "actors/computer/await.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/recorder.h"
#include "actors/computer/serve.h"
#include "actors/computer/session.h"
#include "actors/computer/tool_call.h"
#include "actors/computer/transfer.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/loop.h"
#include "actors/runtime/places.h"
#include "mcp/tool_operator.h"
#include "proto/calls.h"
#include "proto/text.h"

static const struct service {
    const char *tool;
    serve_fn *serve;
    bool resumable; /* a new actor may run it again */
} services[] = {
    {"act_on_build_computer", serve_act},
    {"batch_on_build_computer", serve_batch},
    {"inspect_build_computer", serve_inspect},
    {"run_on_build_computer", serve_run},
    {"copy_build_computer_files", serve_copy},
    {"save_build_computer", serve_save},
    {"record", serve_record},
    {CALL_START, serve_start, true},
    {CALL_CLOSE, serve_close, true},
};

struct call {
    TAILQ_ENTRY(call) link;
    uint64_t id;
    const struct service *service;
    json_t *arguments;
    bool from_operator;
};

static struct {
    TAILQ_HEAD(, call) waiting;
    size_t count;
    struct call *current;
    uint64_t last_id;
    bool held, orphaned;
    bool ended;       /* by a close or a loss, */
    struct error why; /* with which every other call then fails */
} queue = {TAILQ_HEAD_INITIALIZER(queue.waiting)};

static bool is_close(const struct call *call)
{
    return call->service->serve == serve_close;
}

static struct call *take_out(struct call *call)
{
    TAILQ_REMOVE(&queue.waiting, call, link);
    queue.count--;
    return call;
}

static void free_call(struct call *call)
{
    json_decref(call->arguments);
    free(call);
}

static void refuse(struct call *call, const struct error *why)
{
    reply_refuse(call->id, why, "no");
    free_call(take_out(call));
}

static void end_calls(const struct error *why)
{
    if (queue.ended)
        return;
    queue.ended = true;
    queue.why = *why;
    await_interrupt(why);
    aside_abort(why);
    while (!TAILQ_EMPTY(&queue.waiting))
        refuse(TAILQ_FIRST(&queue.waiting), why);
}

static void cut_off_calls(void)
{
    struct error why;
    error_fill(&why, ERROR_CANCELLED, CUT_OFF_TEXT);
    end_calls(&why);
}

void queue_lose(const char *cause)
{
    struct error why;
    error_fill(&why, ERROR_FAILED, LOSS_FORMAT, cause);
    if (!queue.ended)
        uplink_tell(MSG_LOST, json_pack("{so}", "cause", json_text(cause)));
    end_calls(&why);
    await_interrupt(&why); /* a close, too, has nothing more to ask of the driver */
}

void queue_orphan(void)
{
    queue.orphaned = true;
    uplink_close();
    helper_expect_no_status();
    cut_off_calls();
}

bool queue_serves_operator(void)
{
    return queue.current && queue.current->from_operator;
}

static void enqueue(const struct msg *msg, const struct service *service, json_t *arguments)
{
    struct call *call = xalloc(sizeof(*call));
    *call = (struct call){.id = msg->id,
                          .service = service,
                          .arguments = json_incref(arguments),
                          .from_operator = json_get_bool(msg->body, "operator")};
    TAILQ_INSERT_TAIL(&queue.waiting, call, link);
    queue.count++;
}

static void admit(const struct msg *msg, const char *tool, json_t *arguments)
{
    const struct service *service = NULL;
    for (size_t i = 0; i < COUNT_OF(services) && !service; i++)
        service = text_is(tool, services[i].tool) ? &services[i] : NULL;
    struct error err;
    if (service && service->serve == serve_close) {
        cut_off_calls();
        enqueue(msg, service, arguments);
    } else if (service && !service->resumable && msg->id <= journal->last_begun) {
        error_fill(
            &err, ERROR_FAILED,
            "The computer's actor was replaced during the call, which may or may not have "
            "had its effect, and was not repeated. The computer goes on: take a screenshot.");
        reply_refuse(msg->id, &err, "unknown");
    } else if (queue.ended) {
        reply_refuse(msg->id, &queue.why, "no");
    } else if (service) {
        enqueue(msg, service, arguments);
    } else {
        aside_serve(msg->id, tool, arguments);
    }
}

/* The supervisor has checked the arguments, but all that follows relies on their types. */
static bool on_call(struct msg *msg, struct error *err)
{
    const char *name = json_get_text(msg->body, "tool", "");
    const struct tool *tool = text_is(name, CALL_START) ? &tool_start : tool_for_operator(name);
    json_auto_t *refusal = NULL;
    json_auto_t *arguments =
        tool ? tool_check(tool, json_object_get(msg->body, "arguments"), &refusal) : NULL;
    if (!arguments)
        return error_set(err, ERROR_FAILED, "it sent a call that is not valid");
    if (msg->id <= queue.last_id || queue.count > LIMIT_QUEUED_CALLS + 1)
        return error_set(err, ERROR_FAILED, "it sent a call out of order, or too many");
    queue.last_id = msg->id;
    admit(msg, name, arguments);
    return true;
}

/* A call that is not found has been answered already. */
static bool on_cancel(struct msg *msg, UNUSED struct error *err)
{
    struct error why;
    error_fill(&why, ERROR_CANCELLED, "The call was cancelled.");
    if (queue.current && queue.current->id == msg->id && !is_close(queue.current))
        await_interrupt(&why);
    struct call *call;
    TAILQ_FOREACH (call, &queue.waiting, link)
        if (call->id == msg->id)
            break;
    if (call)
        refuse(call, &why);
    return true;
}

static bool on_notice(struct msg *msg, UNUSED struct error *err)
{
    queue.held = json_get_bool(msg->body, "held");
    int64_t status = json_get_int(msg->body, "helper_status", -1);
    if (status >= 0)
        helper_learn_status((int)status);
    return true;
}

bool queue_receive(struct msg *msg, struct error *err)
{
    static bool (*const routes[MSG_TYPE_COUNT])(struct msg *, struct error *) = {
        [MSG_CALL] = on_call,
        [MSG_CANCEL] = on_cancel,
        [MSG_NOTICE] = on_notice,
    };
    return routes[msg->type]
               ? routes[msg->type](msg, err)
               : error_set(err, ERROR_FAILED, "it sent a %s, which is not its to send",
                           msg_type_name(msg->type));
}

static bool serve(const struct service *service, uint64_t id, json_t *arguments)
{
    struct reply reply;
    reply_init(&reply);
    await_clear();
    uplink_set_phase("working");
    bool succeeded = service->serve(arguments, &reply);
    reply_send(&reply, id, succeeded);
    return succeeded;
}

static void serve_next(void)
{
    struct call *call = queue.current = take_out(TAILQ_FIRST(&queue.waiting));
    if (!call->service->resumable)
        journal->last_begun = call->id;
    serve(call->service, call->id, call->arguments);
    free_call(TAKE(queue.current));
}

/* The old actor's last call may have left a key down. */
static void take_over(void)
{
    if (session_is_open()) {
        tool_call_doubt_input();
        recorder_resume();
    }
}

static void end_commands(void)
{
    json_auto_t *none = json_object();
    AUTO_RESPONSE struct response response = {0};
    session_ask(&(struct request_spec){.path = CARREL_OP("end_commands"), .body = none}, &response);
}

/* The next call must not meet the last one's work. */
static void see_last_call_out(void)
{
    if (journal->unfinished == UNFINISHED_TRANSFER)
        transfer_tidy();
    else if (journal->unfinished == UNFINISHED_COMMAND)
        end_commands();
    else if (!apps_await_rest())
        queue_lose("a reset neither ended nor stopped");
    journal->unfinished = UNFINISHED_NONE;
}

void queue_serve(bool first)
{
    if (!first)
        take_over();
    while (!queue.orphaned) {
        const struct call *next = TAILQ_FIRST(&queue.waiting);
        if (!queue.ended && tool_call_doubts_input()) {
            await_clear();
            tool_call_release_input();
        } else if (!queue.ended && journal->unfinished && session_is_open()) {
            await_clear();
            see_last_call_out();
        } else if (next && (!queue.held || is_close(next))) {
            serve_next();
        } else {
            loop_turn();
        }
    }
    /* What cannot be confirmed keeps its folder, by which a later sweep finds it. */
    if (serve(&(struct service){CALL_CLOSE, serve_close}, 0, NULL))
        places_remove(journal_folder(), NULL);
}
