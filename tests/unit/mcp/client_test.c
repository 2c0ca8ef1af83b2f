#include "mcp/client.h"

#include "proto/text.h"
#include "tests/unit/unit.h"

#define REPLY(id, block) "{\"id\":" id ",\"result\":{\"content\":[" block "]}}"
#define IMAGE(data) "{\"type\":\"image\",\"data\": \"" data "\",\"mimeType\":\"image/png\"}"

static void replies_are_found_and_their_images_lifted(UNUSED void **state)
{
    static const struct {
        const char *name, *body;
        bool is_stream;
        const char *images; /* NULL for a refusal */
    } cases[] = {
        {"plain", REPLY("3", IMAGE("aGk=")), false, "aGk="},
        {"two images", REPLY("3", IMAGE("aGk=") "," IMAGE("b2s=")), false, "aGk=b2s="},
        {"the key inside a text",
         REPLY("3", "{\"type\":\"text\",\"text\":\"\\\"data\\\":\\\"aGk=\\\"\"}"), false, ""},
        {"after a comment, a notice and another's reply",
         ": hi\r\n\r\ndata: {\"method\":\"x\"}\r\n\r\ndata: " REPLY(
             "2", IMAGE("bm8=")) "\r\n\r\n"
                                 "event: message\r\ndata: " REPLY("3", IMAGE("aGk=")) "\r\n\r\n",
         true, "aGk="},
        {"over two data lines", "data: {\"id\":3,\ndata: \"result\":{}}", true, ""},
        {"another id", REPLY("4", IMAGE("aGk=")), false, NULL},
        {"no base64", REPLY("3", IMAGE("a b")), false, NULL},
        {"an error", "{\"id\":3,\"error\":{\"message\":\"no\"}}", false, NULL},
        {"cut short", "{\"id\":3,\"result\":{\"data\":\"aGk", false, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf blob = {0};
        json_auto_t *result = client_read_reply(cases[i].body, strlen(cases[i].body),
                                                cases[i].is_stream, 3, &blob, NULL);
        if (cases[i].images ? !result || !text_is(buf_text(&blob), cases[i].images)
                            : result != NULL)
            fail_msg("%s: got images \"%s\"", cases[i].name, buf_text(&blob));
    }
}

static void values_are_counted_outside_strings(UNUSED void **state)
{
    static const struct {
        const char *name, *start, *repeated;
        bool taken;
    } cases[] = {
        {"empty objects", "[", "{},", false},
        {"numbers", "[", "0,", false},
        {"strings", "[", "\"a\",", false},
        {"commas in a string", "[\"", ",{", true},
        {"after an escaped quote", "[\"a\\\"", ",{", true},
        {"after an escaped backslash", "[\"a\\\\\"", ",0", false},
        {"after a stray quote", ": \"\\\ndata: [", "0,", false},
        {"an image", "{\"data\":\"", "QUJD", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf body = {0};
        buf_add_text(&body, cases[i].start);
        for (int count = 0; count < LIMIT_RESPONSE_VALUES; count++)
            buf_add_text(&body, cases[i].repeated);
        if (client_check_values(body.data, body.size, NULL) != cases[i].taken)
            fail_msg("%s", cases[i].name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_are_counted_outside_strings),
                                       cmocka_unit_test(replies_are_found_and_their_images_lifted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
