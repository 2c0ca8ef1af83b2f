#include "proto/base64.h"

#include "tests/unit/unit.h"

static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

static void span_ends_at_any_other_byte_in_any_place(UNUSED void **state)
{
    char text[300];
    memset(text, 'A', sizeof(text));
    for (size_t at = 0; at < sizeof(text); text[at++] = 'A')
        for (int byte = 0; byte < 256; byte++) {
            text[at] = (char)byte;
            size_t want = byte && strchr(allowed, byte) ? sizeof(text) : at;
            if (base64_span(text, sizeof(text)) != want)
                fail_msg("byte %d at %zu", byte, at);
        }
}

static void every_size_comes_back(UNUSED void **state)
{
    unsigned char bytes[256];
    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = (unsigned char)(i * 167);
    for (size_t size = 0; size <= sizeof(bytes); size++) {
        AUTO_BUF struct buf text = {0};
        AUTO_BUF struct buf back = {0};
        base64_encode(&text, bytes, size);
        assert_int_equal(text.size, base64_size(size));
        assert_true(base64_decode(&back, text.data, text.size));
        assert_int_equal(back.size, size);
        assert_memory_equal(back.data, bytes, size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(span_ends_at_any_other_byte_in_any_place),
        cmocka_unit_test(every_size_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
