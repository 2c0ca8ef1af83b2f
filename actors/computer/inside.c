/* The calls that reach behind the screen: inspect, run, copy and save. */
#include <signal.h>
#include <unistd.h>

#include "actors/computer/action_log.h"
#include "actors/computer/await.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/queue.h"
#include "actors/computer/serve.h"
#include "actors/computer/tool_call.h"
#include "actors/runtime/file.h"
#include "actors/runtime/job.h"
#include "actors/runtime/places.h"
#include "proto/text.h"

#define EXEC_PATH "/agentenv/ext/computer-exec/run"
#define RUN_MARGIN_MS 30000
#define LIMIT_TRANSFER_MS 3600000
#define LIMIT_TRANSFER_LINE_BYTES (8 * MIB)
#define TRANSFER_STOP_MS 10000

/* Gives the members of the result as a new object, or NULL. It may change `sent`. */
typedef json_t *work_fn(const char *action, json_t *sent, struct reply *reply);

/* Does the work as one entry of the log. */
static bool serve(const char *action, const char *tool, work_fn *work, json_t *arguments,
                  struct reply *reply)
{
    json_auto_t *sent = json_copy(arguments);
    json_object_del(sent, "computer_id");
    int64_t index = action_log_begin(action, tool, sent, queue_serves_operator());
    json_auto_t *members = work(action, sent, reply);
    tool_call_log_end(members != NULL, index, reply);
    json_object_set_new(reply->result, "action_index", json_integer(index));
    json_copy_member(reply->result, arguments, "what");
    return json_object_update_missing(reply->result, members) == 0;
}

static json_t *ask(const char *action, const struct request_spec *spec, struct reply *reply)
{
    AUTO_RESPONSE struct response response = {0};
    return tool_call(action, spec, &response, reply) ? TAKE(response.body) : NULL;
}

static json_t *inspect(UNUSED const char *action, json_t *sent, struct reply *reply)
{
    AUTO_FREE char *path = xformat(CARREL_OP("%s"), json_get_text(sent, "what", ""));
    json_object_del(sent, "what");
    return tool_call_needs_ours("inspection", reply)
               ? ask("inspection", &(struct request_spec){.path = path, .body = sent}, reply)
               : NULL;
}

static json_t *run(UNUSED const char *action, json_t *sent, struct reply *reply)
{
    char id[33];
    text_random_hex(id, sizeof(id) - 1);
    json_object_set_new(sent, "request_id", json_string(id));
    double timeout_s = json_get_number(sent, "timeout_s", DEFAULT_RUN_TIMEOUT_S);
    return ask("command",
               &(struct request_spec){.path = EXEC_PATH,
                                      .body = sent,
                                      .timeout_ms = (int64_t)(timeout_s * 1000) + RUN_MARGIN_MS},
               reply);
}

struct transfer {
    bool over;
    int status;
    json_t *line;
};

static void on_transferred(void *arg, struct job_result *result)
{
    *(struct transfer *)arg =
        (struct transfer){true, result->status, json_parse(result->out.data, result->out.size)};
}

/* The order holds the token, so it goes by descriptor. */
static struct job *start_transfer(const char *action, json_t *sent, struct transfer *transfer,
                                  struct error *err)
{
    json_auto_t *order = json_pack("{sssosO}", "op", action, "folder", json_text(journal_folder()),
                                   "arguments", sent);
    json_object_update_missing(order, (json_t *)helper_address());
    AUTO_FREE char *text = json_show(order);
    AUTO_FD int input = fd_from_bytes(text, strlen(text));
    if (input < 0) {
        error_fill_errno(err, "pass on the %s", action);
        return NULL;
    }
    AUTO_FREE char *program = places_program("carrel-transfer");
    const struct job_spec spec = {
        .child = {.argv = (const char *[]){program, NULL},
                  .fds = {input},
                  .fd_count = 1,
                  .death_signal = SIGTERM},
        .timeout_ms = LIMIT_TRANSFER_MS,
        .output_limit = LIMIT_TRANSFER_LINE_BYTES,
    };
    return job_start(&spec, on_transferred, transfer, err);
}

static json_t *transfer_files(const char *action, json_t *sent, struct reply *reply)
{
    struct transfer transfer = {0};
    struct job *job = start_transfer(action, sent, &transfer, &reply->err);
    if (!job)
        return NULL;
    if (!await_flag(&transfer.over, AWAIT_FOREVER, NULL)) {
        job_terminate(job); /* so that it removes what is partial */
        if (!await_flag_anyway(&transfer.over, TRANSFER_STOP_MS))
            job_cancel(job);
    }
    json_auto_t *line = transfer.line;
    session_redact(line);
    if (transfer.status == 0 && json_is_object(line))
        return json_incref(line);
    if (!await_interrupted(&reply->err) && !json_to_error(line, &reply->err))
        error_fill(&reply->err, ERROR_FAILED, "The %s failed: carrel-transfer %s.", action,
                   child_ending(transfer.status).text);
    return NULL;
}

bool serve_inspect(json_t *arguments, struct reply *reply)
{
    return serve("inspect", "carrel/inspect", inspect, arguments, reply);
}

bool serve_run(json_t *arguments, struct reply *reply)
{
    return serve("run", "computer-exec/run", run, arguments, reply);
}

bool serve_copy(json_t *arguments, struct reply *reply)
{
    return serve("copy", "carrel/copy", transfer_files, arguments, reply);
}

bool serve_save(json_t *arguments, struct reply *reply)
{
    return serve("save", "carrel/save", transfer_files, arguments, reply);
}
