/* A client's stream: its lines, JSON-RPC, both eras, and every tool's schema. */
#include "mcp/lines.h"
#include "mcp/server.h"
#include "proto/limits.h"
#include "tests/fuzz/fuzz.h"

static void on_send(void *sent, struct buf *parts, size_t count)
{
    AUTO_BUF struct buf line = {0};
    for (size_t i = 0; i < count; buf_free(&parts[i++]))
        buf_add(&line, parts[i].data, parts[i].size);
    assert(fuzz_is_json_line(line.data, line.size));
    buf_add(sent, line.data, line.size);
}

static void answer(struct mcp_call *call, json_t *outcome)
{
    struct buf result = {0};
    result_write(&result, call->op->name, outcome, NULL, &call->style);
    json_decref(outcome);
    mcp_call_answer(call, &result);
}

/* The actor checks the arguments again, and would end its link if they did not pass. */
static void on_call(struct mcp_call *call, const json_t *given)
{
    struct error err;
    json_t *details = NULL;
    json_auto_t *arguments = op_check(call->op, given, &details, &err);
    if (!arguments) {
        answer(call, outcome_of_error(&err, details));
        return;
    }
    AUTO_FREE char *text = json_show(arguments);
    json_auto_t *received = json_parse(text, strlen(text));
    json_auto_t *again = schema_check(&call->op->arguments, received, SCHEMA_STRICT, NULL, NULL);
    assert(json_equal(again, received));
    mcp_call_progress(call, "working");
}

static void on_cancel(UNUSED struct mcp_call *call)
{
}

static void on_line(void *arg, json_t *message, json_t *refusal)
{
    struct mcp_server *server = arg;
    if (refusal)
        mcp_sink_send(server->arg, json_incref(refusal));
    else
        mcp_server_receive(server, message, server->arg);
}

/* Calls stay open to the end, so that they can be cancelled. */
static void converse(const char *bytes, size_t size, size_t piece, struct buf *out)
{
    struct mcp_sink sink = {on_send, out};
    struct mcp_server server = {on_call, on_cancel, &sink, CALLER_AGENT, 64 * KIB};
    struct lines lines = {0};
    mcp_server_open(&server);
    for (size_t at = 0; at < size; at += piece)
        lines_feed(&lines, bytes + at, MIN(piece, size - at), on_line, &server);
    lines_end(&lines, on_line, &server);
    for (struct mcp_call *call; (call = TAILQ_FIRST(&server.calls));)
        answer(call, JSON_OBJECT({"result", json_object()}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf whole = {0}, in_pieces = {0};
    converse((const char *)data, size, size, &whole);
    converse((const char *)data, size, 1 + size % 7, &in_pieces);
    assert(fuzz_same(&whole, &in_pieces));
    return 0;
}
