/* The calls that reach behind the screen by one request to the driver. */
#include "actors/computer/driver/request.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/app_tools.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/task/demonstration.h"
#include "proto/text.h"

#define EXEC_PATH "/agentenv/ext/computer-exec/run"
#define RUN_MARGIN_MS 30000

static bool ask(const char *what, const struct request_spec *spec, struct reply *reply)
{
    AUTO_RESPONSE struct response response = {0};
    return request_make(what, spec, &response, reply) &&
           json_object_update_missing(reply->result, response.body) == 0;
}

bool serve_inspect(json_t *arguments, struct reply *reply)
{
    AUTO_FREE char *path = xformat(CARREL_OP("%s"), json_get_text(arguments, "what", ""));
    JSON_COPY_MEMBERS(reply->result, arguments, "what");
    if (text_is(json_get_text(arguments, "what", ""), "tools"))
        return app_tools_list(json_get_text(arguments, "app", NULL), reply);
    json_object_del(arguments, "what");
    return ask("inspection", &(struct request_spec){.path = path, .body = arguments}, reply);
}

bool serve_run(json_t *arguments, struct reply *reply)
{
    if (!request_needs(fields_need(op_run.arguments.members, arguments), true, reply))
        return false;
    for (const struct field *member = op_run.arguments.members; member->name; member++)
        if (member->needs && json_is_false(json_object_get(arguments, member->name)))
            json_object_del(arguments, member->name); /* another driver would refuse even that */
    if (!text_is(json_get_text(arguments, "user", ""), "root"))
        json_object_del(arguments, "user");
    else if (!json_get_bool(helper_address(), "root"))
        return error_set(&reply->err, ERROR_INVALID_REQUEST,
                         "This computer has no root. Start one with root: true.");
    char id[33];
    text_random_hex(id, sizeof(id) - 1);
    JSON_PUT(arguments, {"request_id", json_string(id)});
    double timeout_s = json_get_number(arguments, "timeout_s", DEFAULT_RUN_TIMEOUT_S);
    const struct request_spec spec = {.path = EXEC_PATH,
                                      .body = arguments,
                                      .timeout_ms = (int64_t)(timeout_s * 1000) + RUN_MARGIN_MS};
    journal->unfinished = UNFINISHED_COMMAND;
    bool ran = ask("command", &spec, reply);
    demonstration_note_other("a command");
    if (ran || text_is(json_get_text(reply->details, "applied", ""), "no"))
        journal->unfinished = UNFINISHED_NONE;
    return ran;
}
