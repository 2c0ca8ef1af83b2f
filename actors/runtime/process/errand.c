#include "actors/runtime/process/errand.h"

#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LONGEST_LINE_BYTES (2 * LIMIT_REQUEST_BYTES)
#define CANCEL_POLL_MS 50

struct job *errand_start(const char *program, const json_t *order, int64_t timeout_ms,
                         job_done_fn *done, void *arg, struct error *err)
{
    return errand_start_with(NULL, program, order, timeout_ms, done, arg, err);
}

struct job *errand_start_with(const char *const *env, const char *program, const json_t *order,
                              int64_t timeout_ms, job_done_fn *done, void *arg, struct error *err)
{
    AUTO_FREE char *text = json_show(order), *path = places_program(program);
    AUTO_FD int input = fd_from_bytes(text, strlen(text));
    if (input < 0)
        return error_errno_null(err, "give %s its order", program);
    const struct job_spec spec = {
        .child = {.argv = (const char *[]){path, text_is(program, ERRAND_HELPER) ? "errand" : NULL,
                                           NULL},
                  .env = env,
                  .fds = {input},
                  .fd_count = 1,
                  .death_signal = SIGTERM},
        .timeout_ms = timeout_ms,
        .output_limit = LONGEST_LINE_BYTES,
    };
    return job_start(&spec, done, arg, err);
}

/* The status is -1 where another part of this process has reaped the program. */
json_t *errand_read(const char *program, const struct job_result *result, struct error *err)
{
    json_auto_t *line = json_parse(buf_text(&result->out), result->out.size);
    if (json_is_object(line) && result->status <= 0 && !json_object_get(line, "error"))
        return json_incref(line);
    if (result->status == 0 && json_is_object(line) && !json_object_get(line, "code"))
        return json_incref(line); /* an answer that tells of an error of its subject's */
    AUTO_FREE char *last_words = text_last_line(buf_text(&result->err));
    if (!json_to_error(line, err))
        error_fill(err, ERROR_FAILED, "%s %s%s%s", program, child_ending(result->status).text,
                   *last_words ? ": " : "", last_words);
    return NULL;
}

struct waiting {
    const char *program;
    const volatile sig_atomic_t *cancelled;
    struct error *err;
    struct job *job; /* until it has ended */
    struct timer poll;
    json_t *answer;
};

static void on_done(void *arg, struct job_result *result)
{
    struct waiting *waiting = arg;
    waiting->answer = errand_read(waiting->program, result, waiting->err);
    waiting->job = NULL;
    timer_stop(&waiting->poll);
}

static void on_poll(void *arg)
{
    struct waiting *waiting = arg;
    if (*waiting->cancelled)
        job_terminate(waiting->job);
    else
        timer_start(&waiting->poll, CANCEL_POLL_MS, on_poll, waiting);
}

json_t *errand_run(const char *program, json_t *order, const volatile sig_atomic_t *cancelled,
                   struct error *err)
{
    struct waiting waiting = {program, cancelled, err};
    waiting.job = errand_start(program, order, 0, on_done, &waiting, err);
    json_decref(order);
    if (waiting.job && cancelled)
        timer_start(&waiting.poll, CANCEL_POLL_MS, on_poll, &waiting);
    while (waiting.job)
        loop_turn();
    if (!waiting.answer && cancelled && *cancelled)
        error_fill(err, ERROR_CANCELLED, "it was cancelled");
    return waiting.answer;
}

json_t *errand_take_order(void)
{
    AUTO_BUF struct buf text = {0};
    for (size_t seen = 0;
         text.size < LONGEST_LINE_BYTES && !strchr(buf_text(&text) + seen, '\n');) {
        seen = text.size;
        if (fd_read_some(STDIN_FILENO, &text, 64 * KIB) <= 0)
            break;
    }
    return json_parse(buf_text(&text), text.size);
}

int errand_answer(const json_t *answer, struct error *err)
{
    if (!answer)
        error_fill(err, err->code, "%s%s", err->text, text_ends(err->text, ".") ? "" : ".");
    json_auto_t *failure = answer ? NULL : json_from_error(err);
    fd_write_json_line(STDOUT_FILENO, answer ? answer : failure);
    return answer ? EXIT_SUCCESS : EXIT_FAILURE;
}
