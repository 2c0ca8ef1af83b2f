/* A driver's reply, as JSON or as an event stream, all the way to the agent's result. */
#include "mcp/client.h"
#include "mcp/result.h"
#include "tests/fuzz/fuzz.h"

static void pass_on(const char *body, size_t size, bool is_stream)
{
    struct error err;
    AUTO_MSG struct msg answer = {0};
    json_auto_t *reply = client_read_reply(body, size, is_stream, 1, &answer.blob, &err);
    if (!reply)
        return;
    answer.body =
        json_pack("{s{sO?}sO*}", "result", "result", json_object_get(reply, "structuredContent"),
                  "blocks", json_object_get(reply, "content"));
    assert(answer_check(&answer, &err));
    AUTO_BUF struct buf out = {0};
    result_write(
        &out, &answer,
        &(struct result_style){"act", .structured = true, .budget = DEFAULT_RESPONSE_BYTES});
    assert(fuzz_is_json_line(out.data, out.size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pass_on((const char *)data, size, false);
    pass_on((const char *)data, size, true);
    AUTO_BUF struct buf blob = {0};
    json_auto_t *outline = client_parse_with_images((const char *)data, size, &blob);
    assert(!outline || !strpbrk(buf_text(&blob), "\"\\\n"));
    return 0;
}
