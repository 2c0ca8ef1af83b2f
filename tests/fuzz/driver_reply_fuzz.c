/* A driver's reply, as JSON or as an event stream, all the way to the agent's result. */
#include "mcp/client.h"
#include "mcp/result.h"
#include "tests/fuzz/fuzz.h"

static void pass_on(const char *body, size_t size, bool is_stream)
{
    struct error err;
    AUTO_BUF struct buf images = {0}, out = {0};
    json_auto_t *reply = client_read_reply(body, size, is_stream, 1, &images, &err);
    if (!reply)
        return;
    json_auto_t *outcome =
        JSON_OBJECT({"result", JSON_OBJECT(JSON_COPY(reply, "structuredContent"))},
                    {"blocks", json_member(reply, "content")});
    assert(outcome_is_sound(outcome, &images));
    result_write(&out, "act", outcome, &images,
                 &(struct result_style){.structured = true, .budget = SIZE_MAX});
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
