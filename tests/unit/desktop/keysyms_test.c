#include "tests/unit/unit.h"

#include "actors/guest/driver/input/keysyms.h"

static void keys_are_characters_or_w3c_names(UNUSED void **state)
{
    static const struct {
        const char *key; /* JSON */
        uint32_t keysym;
        enum error_code code;
    } cases[] = {
        {"\"a\"", 'a', ERROR_FAILED},
        {"\" \"", ' ', ERROR_FAILED},
        {"\"\\u00c9\"", XKB_KEY_Eacute, ERROR_FAILED},
        {"\"\\ud83d\\ude00\"", 0x0101f600, ERROR_FAILED},
        {"\"pageDOWN\"", XKB_KEY_Page_Down, ERROR_FAILED},
        {"\"F\"", 'F', ERROR_FAILED},
        {"\"f24\"", XKB_KEY_F24, ERROR_FAILED},
        {"\"F25\"", 0, ERROR_INVALID_ARGUMENT},
        {"\"ctrl\"", 0, ERROR_INVALID_ARGUMENT},
        {"\"Control+s\"", 0, ERROR_INVALID_ARGUMENT},
        {"\"\\u001b\"", 0, ERROR_INVALID_ARGUMENT},
        {"\"a\\u0000\"", 0, ERROR_INVALID_ARGUMENT},
        {"\"\"", 0, ERROR_INVALID_ARGUMENT},
        {"7", 0, ERROR_INVALID_ARGUMENT},
        {"\"Fn\"", 0, ERROR_UNSUPPORTED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *key = json_parse(cases[i].key, strlen(cases[i].key));
        uint32_t keysym = 0;
        struct error err = {0};
        keysym_of_key(key, &keysym, &err);
        if (keysym != cases[i].keysym || err.code != cases[i].code)
            fail_msg("%s: got %#x %s", cases[i].key, keysym, err.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keys_are_characters_or_w3c_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
