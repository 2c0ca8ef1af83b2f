#include "actors/guest/app/tools.h"

#include <signal.h>

#include "actors/guest/app/app.h"
#include "actors/guest/protocol/endpoint.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/job.h"
#include "mcp/rpc.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_TOOL_OUTPUT_BYTES MIB

struct call {
    struct exchange *exchange;
    json_t *id;
    const json_t *tool;
    struct job *job;
};

json_t *tools_list(void)
{
    json_t *all = json_array(), *tool;
    EACH_ITEM (tool, json_object_get(app.declaration, "tools"))
        json_array_append_new(all,
                              JSON_OBJECT(JSON_COPY(tool, "name"), JSON_COPY(tool, "description"),
                                          {"inputSchema", json_member(tool, "input_schema")}));
    return all;
}

/* Takes the result, and frees the call. */
static void finish(struct call *call, json_t *result)
{
    exchange_reply_json(call->exchange, HTTP_OK, rpc_result(call->id, result));
    json_decref(call->id);
    free(call);
}

static json_t *read_output(const struct call *call, const struct job_result *result)
{
    AUTO_FREE char *last = text_last_line(buf_text(&result->err));
    if (result->timed_out)
        return endpoint_result(json_format("it ran past its timeout_s of %g, and was killed",
                                           json_get_number(call->tool, "timeout_s", 0)),
                               true);
    if (result->status != 0)
        return endpoint_result(json_format("it %s%s%.500s", child_ending(result->status).text,
                                           *last ? ": " : "", last),
                               true);
    if (result->out.size > LIMIT_TOOL_OUTPUT_BYTES)
        return endpoint_result(json_string("it printed over 1 MiB"), true);
    json_auto_t *output = json_parse(buf_text(&result->out), result->out.size);
    if (!output)
        return endpoint_result(json_format("it must print one JSON value, but printed \"%.200s\"",
                                           buf_text(&result->out)),
                               true);
    /* As it was printed, since a long number would not survive being read and written. */
    return JSON_PUT(endpoint_result(json_bytes(result->out.data, result->out.size), false),
                    {"structuredContent", json_is_object(output) ? json_incref(output) : NULL});
}

static void on_done(void *call, struct job_result *result)
{
    finish(call, read_output(call, result));
}

static void on_hangup(void *arg)
{
    struct call *call = arg;
    job_cancel(call->job);
    finish(call, json_object());
}

static bool check_required(const json_t *tool, const json_t *arguments, struct error *err)
{
    json_t *name;
    EACH_ITEM (name, json_object_get(json_object_get(tool, "input_schema"), "required"))
        if (json_is_string(name) && !json_object_get(arguments, json_string_value(name)))
            return error_set(err, ERROR_INVALID_PARAMS, "it needs the argument %s",
                             json_string_value(name));
    return true;
}

static bool start(struct call *call, const json_t *arguments, struct error *err)
{
    AUTO_BUF struct buf input = {0};
    AUTO_WORDS struct words argv = {0};
    if (json_is_object(arguments))
        json_write_line(&input, arguments);
    else
        buf_add_text(&input, "{}\n");
    json_to_words(json_object_get(call->tool, "command"), &argv);
    AUTO_FD int input_fd = fd_from_bytes(input.data, input.size);
    if (input_fd < 0)
        return error_errno(err, "hold its input");
    const struct job_spec spec = {
        .child = {.argv = words_list(&argv),
                  .fds = {input_fd},
                  .fd_count = 1,
                  .death_signal = SIGKILL},
        .timeout_ms = MAX((int64_t)(json_get_number(call->tool, "timeout_s", 0) * 1000), 1),
        .output_limit = LIMIT_TOOL_OUTPUT_BYTES + 1};
    return (call->job = job_start(&spec, on_done, call, err)) != NULL;
}

static bool call_tool(struct exchange *exchange, json_t *id, const char *name, json_t *arguments)
{
    json_t *tool;
    EACH_ITEM (tool, json_object_get(app.declaration, "tools"))
        if (text_is(json_get_text(tool, "name", NULL), name))
            break;
    if (!tool)
        return false;
    struct call *call = xalloc(sizeof(*call));
    *call = (struct call){exchange, json_incref(id), tool};
    struct error err;
    if (check_required(tool, arguments, &err) && start(call, arguments, &err))
        exchange_on_hangup(exchange, on_hangup, call);
    else
        finish(call, JSON_PUT(endpoint_result(json_text(err.text), true),
                              {"structuredContent", JSON_OBJECT({"applied", json_string("no")})}));
    return true;
}

void tools_serve_mcp(struct exchange *exchange)
{
    endpoint_serve(&(struct endpoint){app.name, tools_list, call_tool}, exchange);
}
