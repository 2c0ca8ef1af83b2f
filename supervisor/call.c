#include "supervisor/call.h"

#include "proto/calls.h"
#include "proto/text.h"

#define START_PROGRESS_MS 1000
#define PROGRESS_MS 3000

static size_t kept_bytes;

struct call *call_new(const char *tool, json_t *arguments, size_t size, const struct asker *asker)
{
    struct call *call = xalloc(sizeof(*call));
    call->tool = tool;
    call->arguments = json_incref(arguments);
    call->size = size;
    call->asker = asker ? *asker : (struct asker){0};
    call->arrived_ms = loop_now_ms();
    kept_bytes += size;
    return call;
}

static void on_progress_due(void *arg)
{
    struct call *call = arg;
    const json_t *facts = call->facts;
    const char *line = json_get_text(facts, "line", "");
    AUTO_FREE char *message =
        xformat("%s: %s (%lld s)%s%s", call->tool, json_get_text(facts, "phase", "starting"),
                (long long)(loop_now_ms() - call->arrived_ms) / 1000, *line ? ": " : "", line);
    call->asker.progress(call->asker.arg, message);
    call_report_progress(call, facts);
}

void call_report_progress(struct call *call, const json_t *facts)
{
    call->facts = facts;
    if (call->asker.progress)
        timer_start(&call->progress,
                    text_is(call->tool, CALL_START) ? START_PROGRESS_MS : PROGRESS_MS,
                    on_progress_due, call);
}

void call_abandon(struct call *call)
{
    timer_stop(&call->progress);
    call->asker = (struct asker){0};
}

void call_answer(struct call *call, const struct msg *answer)
{
    timer_stop(&call->progress);
    if (call->asker.answer)
        call->asker.answer(call->asker.arg, answer);
    kept_bytes -= call->size;
    json_decref(call->arguments);
    json_decref(call->failure);
    free(call);
}

void call_answer_with(struct call *call, json_t *body)
{
    AUTO_MSG struct msg answer = {.type = MSG_ANSWER, .body = body};
    call_answer(call, &answer);
}

void call_succeed(struct call *call, json_t *result)
{
    call_answer_with(call, json_pack("{so}", "result", result));
}

void call_fail(struct call *call, json_t *details, enum error_code code, const char *format, ...)
{
    struct error err;
    va_list args;
    va_start(args, format);
    error_vfill(&err, code, format, args);
    va_end(args);
    call_answer_with(call, answer_failure(&err, details));
}

size_t call_kept_bytes(void)
{
    return kept_bytes;
}
