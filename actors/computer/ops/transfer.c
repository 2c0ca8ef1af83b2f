#include "actors/computer/ops/transfer.h"

#include "actors/computer/await.h"
#include "actors/computer/driver/connection.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/task/demonstration.h"
#include "actors/runtime/process/errand.h"
#include "proto/text.h"

#define PROGRAM "carrel-transfer"
#define LIMIT_TRANSFER_MS 3600000
#define TRANSFER_STOP_MS 10000
#define TIDY_MS 30000

struct transfer {
    bool over;
    json_t *answer;
    struct error err;
};

static void on_transferred(void *arg, struct job_result *result)
{
    struct transfer *transfer = arg;
    transfer->over = true;
    transfer->answer = errand_read(PROGRAM, result, &transfer->err);
}

static json_t *run(const char *operation, json_t *arguments, int64_t timeout_ms, struct error *err)
{
    struct transfer transfer = {0};
    json_auto_t *order =
        JSON_OBJECT({"op", json_text(operation)}, {"folder", json_text(journal_folder())},
                    {"arguments", json_or_null(json_incref(arguments))});
    json_object_update_missing(order, (json_t *)helper_address());
    struct job *job =
        errand_start(PROGRAM, order, LIMIT_TRANSFER_MS, on_transferred, &transfer, err);
    if (!job)
        return NULL;
    if (!await_flag(&transfer.over, timeout_ms, NULL)) {
        job_terminate(job); /* so that it removes what is partial */
        if (!await_flag_anyway(&transfer.over, TRANSFER_STOP_MS))
            job_cancel(job);
    }
    json_auto_t *failure = json_from_error(&transfer.err);
    connection_redact(transfer.answer ? transfer.answer : failure);
    if (!transfer.answer && !await_interrupted(err))
        json_to_error(failure, err);
    return transfer.answer;
}

json_t *transfer_ask(const char *operation, json_t *arguments, struct error *err)
{
    enum unfinished earlier = journal->unfinished; /* a whole reset, which this may be a part of */
    journal->unfinished = earlier ? earlier : UNFINISHED_TRANSFER;
    json_t *answer = run(operation, arguments, AWAIT_FOREVER, err);
    if (answer)
        journal->unfinished = earlier;
    return answer;
}

bool transfer_run(const char *operation, json_t *arguments, struct reply *reply)
{
    json_auto_t *answer = transfer_ask(operation, arguments, &reply->err);
    return json_object_update_missing(reply->result, answer) == 0;
}

bool serve_copy(json_t *arguments, struct reply *reply)
{
    bool copied = transfer_run("copy", arguments, reply);
    if (text_is(json_get_text(arguments, "direction", ""), "in"))
        demonstration_note_other("a copy");
    return copied;
}

bool serve_save(json_t *arguments, struct reply *reply)
{
    return transfer_run("save", arguments, reply);
}

void transfer_tidy(void)
{
    json_decref(run("tidy", NULL, TIDY_MS, &(struct error){0}));
}
