#include "supervisor/fleet/call.h"

#include "supervisor/fleet/paths.h"
#include "supervisor/fleet/tally.h"

#define START_PROGRESS_MS 1000
#define PROGRESS_MS 3000

struct call *call_new(struct owner *owner, const struct op *op, const json_t *arguments)
{
    struct call *call = xalloc(sizeof(*call));
    *call = (struct call){.op = op, .owner = owner, .arrived_ms = loop_now_ms()};
    json_write(&call->arguments, arguments);
    owner->kept_bytes += call->arguments.size;
    return call;
}

void call_await(struct call *call, const struct sink *sink, struct open_calls *list)
{
    call->sink = *sink;
    LIST_INSERT_HEAD(list, call, of_session);
}

static void on_progress_due(void *arg)
{
    struct call *call = arg;
    const json_t *facts = call->facts;
    const char *line = json_get_text(facts, "line", "");
    AUTO_FREE char *message =
        xformat("%s: %s (%lld s)%s%s", call->op->name, json_get_text(facts, "phase", "starting"),
                (long long)(loop_now_ms() - call->arrived_ms) / 1000, *line ? ": " : "", line);
    if (!call->owner->behind)
        call->sink.progress(call->sink.arg, message);
    call_report_progress(call, facts);
}

void call_report_progress(struct call *call, const json_t *facts)
{
    call->facts = facts;
    if (call->sink.progress)
        timer_start(&call->progress,
                    call->op->scope == SCOPE_NEW_COMPUTER ? START_PROGRESS_MS : PROGRESS_MS,
                    on_progress_due, call);
}

void call_abandon(struct call *call)
{
    timer_stop(&call->progress);
    if (call->sink.answer)
        LIST_REMOVE(call, of_session);
    call->sink = (struct sink){0};
}

void call_answer(struct call *call, struct buf *finished)
{
    struct sink sink = call->sink;
    call_abandon(call);
    if (sink.answer && !call->awaited && !call->from_operator)
        tally_call(call->op, result_is_error(finished), loop_now_ms() - call->arrived_ms);
    if (call->names_files)
        paths_publish(call->owner, finished);
    if (sink.answer)
        sink.answer(sink.arg, finished);
    call->owner->kept_bytes -= call->arguments.size;
    free(call->server_url);
    buf_free(&call->arguments);
    json_decref(call->failure);
    free(call);
}

void call_conclude(struct call *call, json_t *outcome)
{
    AUTO_BUF struct buf finished = {0};
    if (call->sink.answer)
        result_write(&finished, call->op->name, outcome, NULL, &call->sink.style);
    json_decref(outcome);
    call_answer(call, &finished);
}

void call_succeed(struct call *call, json_t *result)
{
    call_conclude(call, JSON_OBJECT({"result", result}));
}

void call_fail(struct call *call, json_t *details, enum error_code code, const char *format, ...)
{
    struct error err;
    va_list args;
    va_start(args, format);
    error_vfill(&err, code, format, args);
    va_end(args);
    call_conclude(call, outcome_of_error(&err, details));
}
