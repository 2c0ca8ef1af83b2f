#include "actors/guest/driver/exec.h"

#include <signal.h>
#include <sys/wait.h>

#include <bsd/sys/queue.h>

#include "actors/guest/driver/settings.h"
#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/reply.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/job.h"
#include "proto/ops/run.h"
#include "proto/text.h"

#define LIMIT_KEPT_RESULTS 256
#define LIMIT_KEPT_BYTES (4 * MIB) /* the newest is kept whatever its size */

struct waiter {
    LIST_ENTRY(waiter) link;
    struct exchange *exchange;
    struct run *run;
};

struct run {
    TAILQ_ENTRY(run) link;
    char *request_id;
    struct job *job; /* until there is a result */
    LIST_HEAD(, waiter) waiters;
    json_t *result;
    size_t result_bytes;
};

static TAILQ_HEAD(, run) runs = TAILQ_HEAD_INITIALIZER(runs); /* newest first */

static void free_run(struct run *run)
{
    TAILQ_REMOVE(&runs, run, link);
    json_decref(run->result);
    free(run->request_id);
    free(run);
}

static void forget_old_results(void)
{
    size_t count = 0, bytes = 0;
    for (struct run *run = TAILQ_FIRST(&runs), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        if (!run->result)
            continue;
        bytes += run->result_bytes;
        if (++count > LIMIT_KEPT_RESULTS || (count > 1 && bytes > LIMIT_KEPT_BYTES))
            free_run(run);
    }
}

/* A command that a signal ends has the negative of its number, as in the protocol's own driver. */
static json_t *exit_code_of(const struct job_result *result)
{
    if (result->timed_out)
        return json_null();
    int status = result->status;
    return json_integer(WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
}

static void on_done(void *arg, struct job_result *result)
{
    struct run *run = arg;
    run->job = NULL;
    run->result_bytes = result->out.size + result->err.size;
    run->result = JSON_OBJECT({"exit_code", exit_code_of(result)},
                              {"stdout", json_bytes(buf_text(&result->out), result->out.size)},
                              {"stderr", json_bytes(buf_text(&result->err), result->err.size)},
                              {"truncated", json_boolean(result->truncated)},
                              {"timed_out", json_boolean(result->timed_out)});
    for (struct waiter *waiter = LIST_FIRST(&run->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, link);
        exchange_reply_json(waiter->exchange, HTTP_OK, json_incref(run->result));
        free(waiter);
    }
    forget_old_results();
}

static void dismiss(struct waiter *waiter)
{
    LIST_REMOVE(waiter, link);
    reply_refusal(waiter->exchange, ERROR_DELIVERY_FAILED, "the caller has gone");
    free(waiter);
}

static void cancel_run(struct run *run)
{
    job_cancel(run->job);
    free_run(run);
}

/* A command that nobody waits for any more is killed. */
static void on_hangup(void *arg)
{
    struct run *run = ((struct waiter *)arg)->run;
    dismiss(arg);
    if (LIST_EMPTY(&run->waiters))
        cancel_run(run);
}

/* A hang-up may be noticed after the caller's next request, so the caller can make sure. */
static json_t *answer_end_commands(UNUSED const json_t *params, UNUSED struct error *err)
{
    struct run *run, *next;
    TAILQ_FOREACH_SAFE (run, &runs, link, next) {
        struct waiter *waiter, *later;
        if (!run->job)
            continue;
        LIST_FOREACH_SAFE (waiter, &run->waiters, link, later)
            dismiss(waiter);
        cancel_run(run);
    }
    return json_object();
}

static void kill_as_root(pid_t leader)
{
    AUTO_FREE char *group = xformat("-%d", leader);
    job_start(&(struct job_spec){.child.argv = (const char *const[]){"sudo", "-n", "kill", "-KILL",
                                                                     "--", group, NULL}},
              NULL, NULL, NULL);
    kill(-leader, SIGKILL); /* it may not have become root yet */
}

/* A command that nobody waits for. It outlives the driver, so its output has no pipe to break. */
struct background {
    struct child_watch child;
    struct timer deadline;
    bool is_roots;
};

static void on_background_end(void *arg, UNUSED int status)
{
    AUTO_FREE struct background *background = arg;
    timer_stop(&background->deadline);
}

static void on_background_deadline(void *arg)
{
    struct background *background = arg;
    if (background->is_roots)
        kill_as_root(background->child.pid);
    else
        kill(-background->child.pid, SIGKILL);
}

/* Gives its result as a new object, or NULL. */
static json_t *start_in_background(struct child_spec spec, int64_t timeout_ms, bool is_roots,
                                   struct error *err)
{
    spec.new_session = true;
    spec.death_signal = 0;
    pid_t pid = child_spawn(&spec, err);
    if (pid < 0)
        return NULL;
    struct background *background = xalloc(sizeof(*background));
    background->is_roots = is_roots;
    if (!child_watch(&background->child, pid, on_background_end, background))
        free(background);
    else if (timeout_ms > 0)
        timer_start(&background->deadline, timeout_ms, on_background_deadline, background);
    return JSON_OBJECT({"pid", json_integer(pid)});
}

static struct run *start_run(const json_t *params, struct error *err)
{
    AUTO_WORDS struct words argv = {0}, env = {0};
    bool is_roots = text_is(json_get_text(params, "user", ""), "root");
    if (is_roots)
        words_add(&argv, "sudo", "--non-interactive", "--preserve-env", "--set-home", "--");
    json_to_words(json_object_get(params, "argv"), &argv);
    const char *name;
    const json_t *value;
    json_object_foreach (json_object_get(params, "env"), name, value)
        words_format(&env, "%s=%s", name, json_string_value(value));
    const char *given = json_get_text(params, "cwd", "");
    given += text_is(given, "~") ? 1 : text_starts(given, "~/") ? 2 : 0;
    AUTO_FREE char *cwd = *given == '/' ? xstrdup(given) : xformat("%s/%s", places_home(), given);
    const char *input = json_get_text(params, "stdin", NULL);
    AUTO_FD int input_fd = input ? fd_from_bytes(input, strlen(input)) : -1;
    if (input && input_fd < 0)
        return error_errno_null(err, "hold the command's input");
    double timeout_s =
        json_get_number(params, "timeout_s", (double)settings.exec_timeout_ms / 1000);
    const struct job_spec spec = {.child = {.argv = words_list(&argv),
                                            .env = words_list(&env),
                                            .cwd = cwd,
                                            .fds = {input_fd},
                                            .fd_count = 1,
                                            .death_signal = SIGKILL},
                                  .timeout_ms = MAX((int64_t)(timeout_s * 1000), 1),
                                  .kill_group = is_roots ? kill_as_root : NULL,
                                  .output_limit = (size_t)json_get_int(
                                      params, "max_bytes", (int64_t)settings.exec_output_bytes)};
    AUTO_FREE struct run *run = xalloc(sizeof(*run));
    if (json_get_bool(params, "background"))
        run->result = start_in_background(
            spec.child, json_object_get(params, "timeout_s") ? spec.timeout_ms : 0, is_roots, err);
    else
        run->job = job_start(&spec, on_done, run, err);
    if (!run->job && !run->result) {
        err->code = ERROR_INVALID_ARGUMENT;
        return NULL;
    }
    forget_old_results();
    run->request_id = xstrdup(json_get_text(params, "request_id", ""));
    TAILQ_INSERT_HEAD(&runs, run, link);
    return TAKE(run);
}

static void serve_run(struct exchange *exchange, const json_t *params)
{
    struct error err = {0};
    struct run *run;
    TAILQ_FOREACH (run, &runs, link)
        if (text_is(run->request_id, json_get_text(params, "request_id", "")))
            break;
    run = run ? run : start_run(params, &err);
    if (!run || run->result) {
        reply_outcome(exchange, run ? json_incref(run->result) : NULL, &err);
        return;
    }
    struct waiter *waiter = xalloc(sizeof(*waiter));
    *waiter = (struct waiter){.exchange = exchange, .run = run};
    LIST_INSERT_HEAD(&run->waiters, waiter, link);
    exchange_on_hangup(exchange, on_hangup, waiter);
}

static json_t *describe(void)
{
    return JSON_OBJECT({"max_output_bytes", json_integer((json_int_t)settings.exec_output_bytes)},
                       {"max_timeout_s", json_integer(LIMIT_RUN_TIMEOUT_S)});
}

static const struct method methods[] = {
    {"run",
     .params = FIELDS({"argv", FIELD_LIST, .required = true, AT_LEAST(1), ITEM(FIELD_TEXT)},
                      {"request_id", FIELD_TEXT, .required = true}, {"cwd", FIELD_TEXT}, {RUN_ENV},
                      {RUN_STDIN}, {RUN_BACKGROUND}, {RUN_MAX_BYTES}, {RUN_USER},
                      {"timeout_s", FIELD_NUMBER, BETWEEN(0.001, LIMIT_RUN_TIMEOUT_S)}),
     .serve = serve_run},
    {0}};
static const struct extension extension = {"urn:agentenv:computer-exec/v1",
                                           "Runs a command as the desktop's user, with no shell.",
                                           describe, methods};
static const struct method own_methods[] = {{"end_commands", .answer = answer_end_commands}, {0}};

void exec_open(void)
{
    extension_add(&extension);
    extension_add_own(own_methods);
}
