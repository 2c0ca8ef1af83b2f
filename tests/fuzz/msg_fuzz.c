/* A message on a link, and a plain outcome in it all the way to the agent's result. */
#include "mcp/result.h"
#include "proto/msg.h"
#include "tests/fuzz/fuzz.h"

/* Small enough for an input to go over it. */
#define TIGHT_BUDGET_BYTES 256

static void check_result(json_t *outcome, size_t budget)
{
    AUTO_BUF struct buf out = {0};
    result_write(&out, "act", outcome, NULL,
                 &(struct result_style){.structured = true, .budget = budget});
    assert(fuzz_is_json_line(out.data, out.size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_MSG struct msg msg = {0}, again = {0};
    if (!msg_decode((const char *)data, size, &msg, &err))
        return 0;
    AUTO_BUF struct buf once = {0}, twice = {0};
    msg_encode(&once, &msg);
    bool decoded = msg_decode(once.data, once.size, &again, &err);
    msg_encode(&twice, &again);
    assert(decoded && fuzz_same(&once, &twice));

    json_auto_t *outcome =
        msg.blob.size > 0 ? json_parse(msg.blob.data, msg.blob.size) : json_incref(msg.body);
    if (outcome_is_sound(outcome, NULL)) {
        check_result(outcome, LIMIT_BLOB_BYTES);
        check_result(outcome, TIGHT_BUDGET_BYTES);
    }
    return 0;
}
