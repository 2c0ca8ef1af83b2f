#include "proto/keys.h"

#include "tests/unit/unit.h"

static void spellings_become_names(UNUSED void **state)
{
    static const struct {
        const char *given, *want;
    } cases[] = {
        {"[\"ctrl+s\"]", "[[\"Control\",\"s\"]]"},
        {"[\"CTRL+Shift\",\"S\"]", "[[\"Control\",\"Shift\",\"S\"]]"},
        {"[\"cmd+a\"]", "[[\"Meta\",\"a\"]]"},
        {"[\"ctrl++\"]", "[[\"Control\",\"+\"]]"},
        {"[\"ctrl+\"]", "[[\"ctrl+\"]]"},
        {"[\"ctrl+ \"]", "[[\"Control\",\" \"]]"},
        {"[\"+\",\" \",\"é\"]", "[[\"+\",\" \",\"é\"]]"},
        {"[\"ENTER\",\"KP_Enter\",\"Return\"]", "[[\"Enter\",\"NumpadEnter\",\"Enter\"]]"},
        {"[\"Page_Down\",\"BackSpace\",\"Super_L\"]", "[[\"PageDown\",\"Backspace\",\"Meta\"]]"},
        {"[\"minus\",\"space\",\"KP_7\",\"num0\"]", "[[\"-\",\" \",\"Numpad7\",\"Numpad0\"]]"},
        {"[\"f\",\"f1\",\"f24\",\"f25\"]", "[[\"f\",\"F1\",\"F24\",\"f25\"]]"},
        {"[\"ctrl+bogus\",\" esc \"]", "[[\"Control\",\"bogus\",\"Escape\"]]"},
        {"[\"Ctrl+S\"]", "[[\"Control\",\"s\"]]"},
        {"[\"CTRL\",\"S\"]", "[[\"Control\",\"s\"]]"},
        {"[\"Control+A\"]", "[[\"Control\",\"a\"]]"},
        {"[\"Control A\"]", "[[\"Control\",\"a\"]]"},
        {"[\"Ctrl + S\"]", "[[\"Control\",\"s\"]]"},
        {"[\"Alt+É\"]", "[[\"Alt\",\"é\"]]"},
        {"[\"ctrl+S\"]", "[[\"Control\",\"S\"]]"},
        {"[\"ctrl\",\"S\"]", "[[\"Control\",\"S\"]]"},
        {"[\"Control\",\"S\"]", "[[\"Control\",\"S\"]]"},
        {"[\"S\"]", "[[\"S\"]]"},
        {"[\"Down Down Return\"]", "[[\"ArrowDown\"],[\"ArrowDown\"],[\"Enter\"]]"},
        {"[\"ctrl a\"]", "[[\"Control\",\"a\"]]"},
        {"[\"ctrl shift t Ctrl+L A\"]",
         "[[\"Control\",\"Shift\",\"t\"],[\"Control\",\"l\"],[\"A\"]]"},
        {"[\"ctrl +\"]", "[[\"Control\",\"+\"]]"},
        {"[\"1 + 2\"]", "[[\"1\"],[\"+\"],[\"2\"]]"},
        {"[\"Shift_R\",\"winleft\",\"ctrlright\"]", "[[\"ShiftRight\",\"Meta\",\"ControlRight\"]]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *given = json_parse(cases[i].given, strlen(cases[i].given));
        json_auto_t *keys = keys_translate(given);
        AUTO_FREE char *got = json_show(keys);
        if (strcmp(got, cases[i].want) != 0)
            fail_msg("%s: got %s", cases[i].given, got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(spellings_become_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
