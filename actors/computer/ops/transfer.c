/* Copies and saves, each run by a carrel-transfer process. */
#include <signal.h>
#include <sys/wait.h>

#include "actors/computer/await.h"
#include "actors/computer/driver/connection.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/serve.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/job.h"
#include "proto/limits.h"

#define LIMIT_TRANSFER_MS 3600000
#define LIMIT_TRANSFER_LINE_BYTES (8 * MIB)
#define TRANSFER_STOP_MS 10000
#define TIDY_MS 30000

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
static struct job *start_transfer(const char *operation, json_t *sent, struct transfer *transfer,
                                  struct error *err)
{
    json_auto_t *order =
        JSON_OBJECT({"op", json_text(operation)}, {"folder", json_text(journal_folder())},
                    {"arguments", json_or_null(json_incref(sent))});
    json_object_update_missing(order, (json_t *)helper_address());
    AUTO_FREE char *text = json_show(order);
    AUTO_FD int input = fd_from_bytes(text, strlen(text));
    if (input < 0)
        return error_errno_null(err, "pass on the %s", operation);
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

/* Gives the line that it printed, or NULL. */
static json_t *await_transfer(struct job *job, struct transfer *transfer, int64_t timeout_ms)
{
    if (!await_flag(&transfer->over, timeout_ms, NULL)) {
        job_terminate(job); /* so that it removes what is partial */
        if (!await_flag_anyway(&transfer->over, TRANSFER_STOP_MS))
            job_cancel(job);
    }
    return transfer->line;
}

static bool transfer_run(const char *operation, json_t *arguments, struct reply *reply)
{
    struct transfer transfer = {.status = -1};
    journal->unfinished = UNFINISHED_TRANSFER;
    struct job *job = start_transfer(operation, arguments, &transfer, &reply->err);
    if (!job)
        return false;
    json_auto_t *line = await_transfer(job, &transfer, AWAIT_FOREVER);
    connection_redact(line);
    if (transfer.status == 0 && json_is_object(line)) {
        journal->unfinished = UNFINISHED_NONE;
        return json_object_update_missing(reply->result, line) == 0;
    }
    if (!await_interrupted(&reply->err) && !json_to_error(line, &reply->err))
        error_fill(&reply->err, ERROR_FAILED, "The %s failed: carrel-transfer %s.", operation,
                   child_ending(transfer.status).text);
    return false;
}

bool serve_copy(json_t *arguments, struct reply *reply)
{
    return transfer_run("copy", arguments, reply);
}

bool serve_save(json_t *arguments, struct reply *reply)
{
    return transfer_run("save", arguments, reply);
}

void transfer_tidy(void)
{
    struct transfer transfer = {0};
    struct job *job = start_transfer("tidy", NULL, &transfer, NULL);
    if (job)
        json_decref(await_transfer(job, &transfer, TIDY_MS));
}
