#include "tests/unit/unit.h"

#include "actors/helper/image/electron.h"

#define MAIN "[Desktop Entry]\n"

static void puts_the_flag_after_the_program(UNUSED void **state)
{
    static const struct {
        const char *name, *given, *want;
    } cases[] = {
        {"plain", MAIN "Exec=notes %U\n", MAIN "Exec=notes --no-sandbox %U\n"},
        {"no final newline", MAIN "Exec = notes", MAIN "Exec = notes --no-sandbox"},
        {"CRLF", MAIN "Exec=a\r\nName=b\r\n", MAIN "Exec=a --no-sandbox\r\nName=b\r\n"},
        {"already there", MAIN "Exec=a  %U  --no-sandbox\n", MAIN "Exec=a  %U  --no-sandbox\n"},
        {"quoted program", MAIN "Exec=env A=1 \"/opt/My App/run\" %F\n",
         MAIN "Exec=env A=1 \"/opt/My App/run\" --no-sandbox %F\n"},
        {"env's options", MAIN "Exec=/usr/bin/env -i -u A -iC/tmp --chdir=/ -- - B=2 a b\n",
         MAIN "Exec=/usr/bin/env -i -u A -iC/tmp --chdir=/ -- - B=2 a --no-sandbox b\n"},
        {"escapes", MAIN "Exec=\"a\\sb\"c \"\\\\$x\\\\\\\\\" \"\"\n",
         MAIN "Exec=\"a bc\" --no-sandbox \"\\\\$x\\\\\\\\\" \"\"\n"},
        {"only the last of the main group",
         MAIN "Exec=a\nExec[de]=b\nExec=c\nTryExec=d\n[Desktop Action n]\nExec=e\n",
         MAIN "Exec=a\nExec[de]=b\nExec=c --no-sandbox\nTryExec=d\n[Desktop Action n]\nExec=e\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf given = {0};
        AUTO_BUF struct buf got = {0};
        buf_add_text(&given, cases[i].given);
        if (!electron_rewrite(&given, &got, NULL) || strcmp(got.data, cases[i].want) != 0)
            fail_msg("%s: got %s", cases[i].name, buf_text(&got));
    }
}

static void names_the_fault(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {MAIN "Name=a\n[Other]\nExec=a\n", "no Exec"},
        {"", "no Exec"},
        {MAIN "Exec=a \"b\n", "unterminated"},
        {MAIN "Exec= \n", "no program"},
        {MAIN "Exec=env A=1\n", "no program"},
        {MAIN "Exec=env -u\n", "no program"},
        {MAIN "Exec=caf\xE9\n", "UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf given = {0};
        AUTO_BUF struct buf got = {0};
        struct error err = {0};
        buf_add_text(&given, cases[i][0]);
        if (electron_rewrite(&given, &got, &err) || !strstr(err.text, cases[i][1]))
            fail_msg("%s: got \"%s\"", cases[i][0], err.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(puts_the_flag_after_the_program),
                                       cmocka_unit_test(names_the_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
