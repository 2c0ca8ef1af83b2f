/* The head of what a computer's program answers through a forwarded port. */
#include "proto/text.h"
#include "supervisor/front/http/reply_head.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf input = fuzz_input(data, size), head = {0};
    int status = reply_head_rewrite(buf_text(&input), input.size, &head);
    if (status == 0)
        return 0;
    assert(status >= 100 && status < 600 && text_starts(head.data, "HTTP/1."));
    assert(strstr(head.data, "\r\n\r\n") == head.data + head.size - 4);
    assert(status == 101 || strcasestr(head.data, "\nConnection:") ==
                                head.data + head.size - strlen("\nConnection: close\r\n\r\n"));
    return 0;
}
