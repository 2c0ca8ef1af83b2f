/* The calls that reach behind the screen: inspect, run, copy and save. */
#include "actors/computer/action_log.h"
#include "actors/computer/journal.h"
#include "actors/computer/queue.h"
#include "actors/computer/serve.h"
#include "actors/computer/tool_call.h"
#include "actors/computer/transfer.h"
#include "proto/limits.h"
#include "proto/text.h"

#define EXEC_PATH "/agentenv/ext/computer-exec/run"
#define RUN_MARGIN_MS 30000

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
    journal->unfinished = UNFINISHED_COMMAND;
    json_t *result =
        ask("command",
            &(struct request_spec){.path = EXEC_PATH,
                                   .body = sent,
                                   .timeout_ms = (int64_t)(timeout_s * 1000) + RUN_MARGIN_MS},
            reply);
    if (result || text_is(json_get_text(reply->details, "applied", ""), "no"))
        journal->unfinished = UNFINISHED_NONE;
    return result;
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
    return serve("copy", "carrel/copy", transfer_run, arguments, reply);
}

bool serve_save(json_t *arguments, struct reply *reply)
{
    return serve("save", "carrel/save", transfer_run, arguments, reply);
}
