#include "proto/base64.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf input = fuzz_input(data, size), text = {0}, bytes = {0};
    base64_encode(&text, data, size);
    assert(text.size == base64_size(size) && base64_span(buf_text(&text), text.size) == text.size);
    bool decoded = base64_decode(&bytes, buf_text(&text), text.size);
    assert(decoded && fuzz_same(&bytes, &input));

    /* What it spans is spliced into JSON unescaped. */
    size_t span = base64_span((const char *)data, size);
    assert(span <=
           strspn(input.data, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="));
    if (base64_decode(&bytes, (const char *)data, size))
        assert(span == size && base64_size(bytes.size - size) == size);
    else
        assert(fuzz_same(&bytes, &input));
    return 0;
}
