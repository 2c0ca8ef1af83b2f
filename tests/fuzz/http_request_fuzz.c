/* A client's bytes: an HTTP request, its Host and Origin, and its body as a POST to /mcp. */
#include "actors/runtime/http/http_request.h"
#include "mcp/http.h"
#include "mcp/lines.h"
#include "supervisor/front/http/sites.h"
#include "tests/fuzz/fuzz.h"

static void read_in_pieces(struct http_request *request, const uint8_t *data, size_t size,
                           size_t piece)
{
    for (size_t at = 0; at < size && !request->whole && !request->refusal;) {
        bool had_head = request->has_head;
        size_t used = http_request_feed(request, (const char *)data + at, MIN(piece, size - at));
        assert(used > 0 || request->whole || request->refusal || request->has_head != had_head);
        assert(had_head || request->body.size == 0); /* the head can be judged first */
        at += used;
    }
}

static void on_message(void *arg, json_t *message, json_t *unreadable)
{
    const struct mcp_headers headers = {http_request_header(arg, "MCP-Protocol-Version"),
                                        http_request_header(arg, "Mcp-Method"),
                                        http_request_header(arg, "Mcp-Name")};
    json_auto_t *refusal = unreadable ? json_incref(unreadable) : mcp_http_check(&headers, message);
    assert(!refusal || (fuzz_can_write(refusal) && mcp_http_status(refusal, true) == 400));
}

/* All of it may be written into a request for a forwarded port, or into a result. */
static void check_head(const struct http_request *request)
{
    assert(strlen(request->target.data) == request->target.size &&
           !strpbrk(request->target.data, " \r\n"));
    assert(request->headers.count % 2 == 0 && !(request->chunked && request->length > 0));
    for (size_t i = 0; i < request->headers.count; i++)
        assert(!strpbrk(request->headers.items[i], i % 2 ? "\r\n" : " :\r\n"));
    AUTO_FREE char *url = sites_admit(&(struct sites){.any_address = true}, request, NULL);
    assert(!url || !strpbrk(strstr(url, "://") + strlen("://"), "/@?# \"\\"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct http_request at_once = {0}, by_bytes = {0};
    read_in_pieces(&at_once, data, size, SIZE_MAX);
    read_in_pieces(&by_bytes, data, size, 1);
    if (at_once.has_head)
        check_head(&at_once);
    if (by_bytes.has_head)
        check_head(&by_bytes);
    if (at_once.whole && by_bytes.whole) {
        assert(fuzz_same(&at_once.target, &by_bytes.target) &&
               fuzz_same(&at_once.body, &by_bytes.body));
        assert(at_once.headers.count == by_bytes.headers.count);
        assert(at_once.chunked || at_once.length == at_once.body.size);
        lines_take_whole(&at_once.body, on_message, &at_once);
    }
    http_request_free(&at_once);
    http_request_free(&by_bytes);
    return 0;
}
