#include "mcp/result.h"

#include "tests/unit/unit.h"

static void only_a_sound_outcome_may_be_spliced(UNUSED void **state)
{
#define IMAGE(size)                                                                                \
    "{\"result\":{},\"blocks\":[{\"type\":\"image\",\"mimeType\":\"a\",\"data\":" size "}]}"
    static const struct {
        const char *body, *blob;
        bool sound;
    } cases[] = {
        {IMAGE("4"), "aGk=", true},
        {IMAGE("5"), "aGk=", false},
        {IMAGE("3"), "aGk=", false},
        {IMAGE("4"), "a\"}]", false},
        {IMAGE("\"aGk=\""), "", false},
        {"{\"result\":[]}", "", false},
        {"{\"error\":{\"code\":\"a\",\"message\":\"b\",\"details\":{}}}", "", true},
        {"{\"error\":{\"code\":\"a\",\"details\":{}}}", "", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *outcome = json_parse(cases[i].body, strlen(cases[i].body));
        AUTO_BUF struct buf images = {0};
        buf_add_text(&images, cases[i].blob);
        if (outcome_is_sound(outcome, &images) != cases[i].sound)
            fail_msg("%s with %s", cases[i].body, cases[i].blob);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_sound_outcome_may_be_spliced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
