#include "actors/computer/queue.h"

#include <bsd/sys/queue.h>

#include "actors/computer/await.h"
#include "actors/computer/driver/connection.h"
#include "actors/computer/helper.h"
#include "actors/computer/helper_request.h"
#include "actors/computer/hold.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/apps.h"
#include "actors/computer/ops/renew.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/ops/transfer.h"
#include "actors/computer/record/recorder.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/loop.h"
#include "proto/calls.h"

struct queued_call {
    TAILQ_ENTRY(queued_call) link;
    json_t *arguments;
    struct reply reply;
};

static struct {
    TAILQ_HEAD(, queued_call) waiting;
    size_t count;
    struct queued_call *current;
    uint64_t last_id;
    bool held, orphaned;
    bool ended;       /* by a close or a loss, */
    struct error why; /* with which every other call then fails */
} queue = {TAILQ_HEAD_INITIALIZER(queue.waiting)};

static bool is_close(const struct queued_call *call)
{
    return call->reply.op->scope == SCOPE_ENDING;
}

static struct queued_call *take_out(struct queued_call *call)
{
    TAILQ_REMOVE(&queue.waiting, call, link);
    queue.count--;
    return call;
}

static void free_call(struct queued_call *call)
{
    json_decref(call->arguments);
    free(call);
}

static void refuse(struct queued_call *call, const struct error *why)
{
    reply_refuse(&call->reply, why, "no");
    free_call(take_out(call));
}

static void end_calls(const struct error *why)
{
    if (queue.ended)
        return;
    queue.ended = true;
    queue.why = *why;
    await_interrupt(why);
    observe_abort(why);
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
        uplink_tell(MSG_LOST, JSON_OBJECT({"cause", json_text(cause)}));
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

static void enqueue(const struct reply *reply, json_t *arguments)
{
    struct queued_call *call = xalloc(sizeof(*call));
    *call = (struct queued_call){.arguments = json_incref(arguments), .reply = *reply};
    TAILQ_INSERT_TAIL(&queue.waiting, call, link);
    queue.count++;
}

static void admit(struct reply *reply, json_t *arguments)
{
    const struct op *op = reply->op;
    struct error err;
    if (op->scope == SCOPE_ENDING) {
        cut_off_calls();
        enqueue(reply, arguments);
    } else if (op->scope == SCOPE_QUEUED && !op->repeatable &&
               reply->call_id <= journal->last_begun) {
        error_fill(
            &err, ERROR_FAILED,
            "The computer's actor was replaced during the call, which may or may not have "
            "had its effect, and was not repeated. The computer goes on: take a screenshot.");
        reply_refuse(reply, &err, "unknown");
    } else if (queue.ended) {
        reply_refuse(reply, &queue.why, "no");
    } else if (op->scope == SCOPE_BESIDE_QUEUE) {
        serve_operation(arguments, reply);
    } else {
        enqueue(reply, arguments);
    }
}

/* The supervisor has checked the arguments, but all that follows relies on their types. */
static bool on_call(struct msg *msg, struct error *err)
{
    const struct op *op = op_find(json_get_text(msg->body, "tool", NULL), CALLER_ANY);
    json_auto_t *given = json_parse(msg->blob.data, msg->blob.size);
    json_auto_t *arguments =
        op ? schema_check(&op->arguments, given, SCHEMA_STRICT, NULL, NULL) : NULL;
    bool excessive = op && !arguments && op->logs_excess;
    if (excessive)
        arguments = schema_check(&op->arguments, given, SCHEMA_UNBOUNDED, NULL, NULL);
    if (!arguments)
        return error_set(err, ERROR_FAILED, "it sent a call that is not valid");
    if (msg->id <= queue.last_id || queue.count > LIMIT_QUEUED_CALLS + 1)
        return error_set(err, ERROR_FAILED, "it sent a call out of order, or too many");
    queue.last_id = msg->id;
    struct reply reply;
    reply_init(&reply, op, msg);
    json_auto_t *details = NULL;
    json_auto_t *passed = excessive ? op_check(op, given, &details, &reply.err) : NULL;
    reply.refused = json_object_update(reply.details, details) == 0 && !passed;
    admit(&reply, arguments);
    return true;
}

/* A call that is not found has been answered already. */
static bool on_cancel(struct msg *msg, UNUSED struct error *err)
{
    struct error why;
    error_fill(&why, ERROR_CANCELLED, "The call was cancelled.");
    if (queue.current && queue.current->reply.call_id == msg->id && !is_close(queue.current)) {
        await_interrupt(&why);
        hold_abandon();
    }
    struct queued_call *call;
    TAILQ_FOREACH (call, &queue.waiting, link)
        if (call->reply.call_id == msg->id)
            break;
    if (call) {
        refuse(call, &why);
        hold_abandon();
    }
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

static bool serve(json_t *arguments, struct reply *reply)
{
    await_clear();
    uplink_set_phase("working");
    return serve_operation(arguments, reply);
}

static void serve_next(void)
{
    struct queued_call *call = queue.current = take_out(TAILQ_FIRST(&queue.waiting));
    if (!call->reply.op->repeatable)
        journal->last_begun = call->reply.call_id;
    hold_count_silence(false);
    serve(call->arguments, &call->reply);
    hold_count_silence(true);
    free_call(TAKE(queue.current));
}

/* The next call must not meet the last one's work. */
static void see_last_call_out(void)
{
    if (journal->unfinished == UNFINISHED_TRANSFER)
        transfer_tidy();
    else if (journal->unfinished == UNFINISHED_COMMAND)
        connection_tell((struct request_spec){.path = CARREL_OP("end_commands")});
    else if (journal->unfinished == UNFINISHED_SNAPSHOT)
        json_decref(helper_request("rest", NULL, NULL));
    else if (journal->unfinished == UNFINISHED_RENEWAL || journal->unfinished == UNFINISHED_BOOT)
        renew_finish();
    else if (!apps_await_rest())
        queue_lose("a reset neither ended nor stopped");
    journal->unfinished = UNFINISHED_NONE;
}

void queue_serve(bool first)
{
    if (!first && connection_is_open()) {
        journal->input_in_doubt = true;
        recorder_resume();
    }
    while (!queue.orphaned) {
        const struct queued_call *next = TAILQ_FIRST(&queue.waiting);
        if (!queue.ended && journal->input_in_doubt) {
            await_clear();
            hold_release();
        } else if (!queue.ended && journal->unfinished && connection_is_open()) {
            await_clear();
            see_last_call_out();
        } else if (next && (!queue.held || is_close(next))) {
            serve_next();
        } else {
            loop_turn();
        }
    }
    struct reply unheard;
    reply_init(&unheard, &op_close, &(struct msg){0});
    /* What cannot be confirmed keeps its folder, by which a later sweep finds it. */
    if (serve(NULL, &unheard))
        places_remove(journal_folder(), NULL);
}
