/* A message on a link, and an actor's answer all the way to the agent's result. */
#include "mcp/result.h"
#include "tests/fuzz/fuzz.h"

/* Small enough for an input to go over it. */
#define TIGHT_BUDGET_BYTES 256

static void check_result(const struct msg *answer, size_t budget)
{
    AUTO_BUF struct buf out = {0};
    result_write(&out, answer, &(struct result_style){"act", .structured = true, .budget = budget});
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

    if (answer_check(&msg, &err)) {
        check_result(&msg, DEFAULT_RESPONSE_BYTES);
        check_result(&msg, TIGHT_BUDGET_BYTES);
    }
    return 0;
}
