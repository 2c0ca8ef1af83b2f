#include "actors/computer/ops/serve.h"

#include "actors/computer/action_log.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/record/trajectory.h"

static serve_fn *find_handler(const struct op *op)
{
// NOLINTNEXTLINE(bugprone-macro-parentheses): one link of a chain of conditions
#define OP_MATCH(name) op == &op_##name ? serve_##name:
    return EACH_OP(OP_MATCH, OP_SKIP) NULL;
}

bool serve_operation(json_t *arguments, struct reply *reply)
{
    const struct op *op = reply->op;
    serve_fn *serve = find_handler(op);
    bool at_once = op->scope == SCOPE_BESIDE_QUEUE;
    json_object_del(arguments, "computer_id");
    int64_t index = op->logged_as
                        ? action_log_begin(op->logged_as, op->route, arguments, reply->for_operator)
                        : -1;
    JSON_PUT(reply->result, {"action_index", op->logged_as ? json_integer(index) : NULL});
    struct trajectory_step traced = trajectory_begin(index, op->logged_as, arguments, reply);
    bool succeeded =
        (serve ||
         error_set(&reply->err, ERROR_INVALID_REQUEST, "An actor does not serve %s.", op->name)) &&
        (!op->needs || request_needs(op->needs, !at_once, reply)) && serve(arguments, reply);
    trajectory_end(&traced, succeeded ? reply->result : NULL, reply);
    if (op->logged_as)
        request_log_end(succeeded, index, reply);
    if (!at_once || !succeeded)
        reply_send(reply, succeeded);
    return succeeded;
}
