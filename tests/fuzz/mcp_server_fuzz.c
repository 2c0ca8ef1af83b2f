/* A client's stream: its lines, JSON-RPC, both eras, and every tool's schema. */
#include "mcp/result.h"
#include "mcp/server.h"
#include "tests/fuzz/fuzz.h"

static struct buf *sent;

static void on_send(struct buf *line)
{
    assert(line->size > 0 && line->data[line->size - 1] == '\n');
    assert(fuzz_is_json_line(line->data, line->size - 1));
    buf_add(sent, line->data, line->size);
}

/* The actor checks the arguments again, and would end its link if they did not pass. */
static void on_call(struct mcp_call *call)
{
    AUTO_BUF struct buf bytes = {0};
    msg_encode(&bytes, &(struct msg){.type = MSG_CALL, .body = call->arguments});
    AUTO_MSG struct msg received = {0};
    bool decoded = msg_decode(bytes.data, bytes.size, &received, NULL);
    json_auto_t *refusal = NULL;
    json_auto_t *again = tool_check(call->tool, received.body, &refusal);
    assert(decoded && json_equal(again, call->arguments));
    mcp_call_progress(call, "working");
}

static void on_cancel(UNUSED struct mcp_call *call)
{
}

/* Calls stay open to the end, so that they can be cancelled. */
static void converse(const char *bytes, size_t size, size_t piece, struct buf *out)
{
    struct mcp_server server = {on_send, on_call, on_cancel, LIMIT_LEAST_RESPONSE_BYTES};
    sent = out;
    mcp_server_open(&server);
    for (size_t at = 0; at < size; at += piece)
        mcp_server_feed(&server, bytes + at, MIN(piece, size - at));
    mcp_server_end(&server);
    for (struct mcp_call *call; (call = TAILQ_FIRST(&server.calls));) {
        AUTO_MSG struct msg answer = {.body = json_pack("{sO}", "result", call->arguments)};
        mcp_call_answer(call, &answer);
    }
    sent = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf whole = {0}, in_pieces = {0};
    converse((const char *)data, size, size, &whole);
    converse((const char *)data, size, 1 + size % 7, &in_pieces);
    assert(fuzz_same(&whole, &in_pieces));
    return 0;
}
