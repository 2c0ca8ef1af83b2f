#include "proto/msg.h"

#include "tests/unit/unit.h"

#define BYTES(text) text, sizeof(text) - 1
#define HEAD "\x96\x01\x05\x01\x02" /* version 1, an answer, sequence 1, id 2 */
#define NO_BLOB "\xc4\x00"

static void a_message_comes_back_whole_and_no_part_of_it_passes(UNUSED void **state)
{
    static const char body[] =
        "{\"a\":[1,-70000,9007199254740993,0.5,true,null],\"é\":{\"\":\"x\\u0000y\"}}";
    AUTO_MSG struct msg sent = {MSG_ANSWER, 7, UINT64_MAX, json_parse(body, strlen(body))};
    buf_add_text(&sent.blob, "aGk=");
    AUTO_BUF struct buf bytes = {0};
    msg_encode(&bytes, &sent);

    AUTO_MSG struct msg got = {0};
    for (size_t size = 0; size < bytes.size; size++)
        assert_false(msg_decode(bytes.data, size, &got, NULL));
    assert_true(msg_decode(bytes.data, bytes.size, &got, NULL));
    assert_true(got.type == MSG_ANSWER && got.sequence == 7 && got.id == UINT64_MAX);
    assert_true(json_equal(got.body, sent.body));
    assert_string_equal(got.blob.data, "aGk=");
}

static void content_too_deep_is_refused(UNUSED void **state)
{
    AUTO_MSG struct msg sent = {MSG_ANSWER, .body = json_object()};
    for (int depth = 0; depth < 100; depth++)
        sent.body = json_pack("{so}", "in", sent.body);
    AUTO_BUF struct buf bytes = {0};
    msg_encode(&bytes, &sent);
    AUTO_MSG struct msg got = {0};
    assert_false(msg_decode(bytes.data, bytes.size, &got, NULL));
}

static void decode_names_the_fault(UNUSED void **state)
{
    static const struct {
        const char *name, *bytes;
        size_t size;
        const char *words;
    } cases[] = {
        {"a huge array announced", BYTES("\xdd\xff\xff\xff\xff"), "whole"},
        {"bytes after the end", BYTES(HEAD "\x80" NO_BLOB "\x01"), "whole"},
        {"an extension", BYTES("\xd4\x01\x01"), "whole"},
        {"too few fields", BYTES("\x92\x01\x01"), "6 fields"},
        {"a newer version", BYTES("\x96\x02\x05\x01\x02\x80" NO_BLOB), "version"},
        {"an unknown type", BYTES("\x96\x01\x63\x01\x02\x80" NO_BLOB), "type is unknown"},
        {"a place of no size", BYTES(HEAD "\x80\x92\x01\x00"), "neither bytes nor"},
        {"a place before the start", BYTES(HEAD "\x80\x92\xff\x01"), "neither bytes nor"},
        {"a list as the body", BYTES(HEAD "\x90" NO_BLOB), "wrong type"},
        {"a number as a key", BYTES(HEAD "\x81\x01\x01" NO_BLOB), "JSON"},
        {"text that is not UTF-8", BYTES(HEAD "\x81\xa1k\xa1\xff" NO_BLOB), "JSON"},
        {"not a number", BYTES(HEAD "\x81\xa1k\xca\x7f\xc0\x00\x00" NO_BLOB), "JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct msg msg;
        struct error err = {0};
        if (msg_decode(cases[i].bytes, cases[i].size, &msg, &err) ||
            !strstr(err.text, cases[i].words))
            fail_msg("%s: got \"%s\"", cases[i].name, err.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_comes_back_whole_and_no_part_of_it_passes),
        cmocka_unit_test(content_too_deep_is_refused),
        cmocka_unit_test(decode_names_the_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
