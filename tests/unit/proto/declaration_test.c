#include "tests/unit/unit.h"

#include "proto/app/declaration.h"
#include "proto/app/request.h"

/* Single quotes stand for double ones, to keep the tables readable. */
static json_t *parse(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    json_t *value = json_parse(copy, strlen(copy));
    assert_non_null(value);
    return value;
}

static void refusals_say_which_and_where(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"[]", "must be an object"},
        {"{'format': 2, 'later': 1}", "format 2 is newer"},
        {"{'lunch': {}}", "it does not take lunch"},
        {"{'launch': {}}", "launch.command is missing"},
        {"{'launch': {'command': 'a b'}}", "launch.command must be a list"},
        {"{'launch': {'command': ['']}}", "launch.command[0] is empty"},
        {"{'launch': {'command': ['a\\u0000b']}}", "launch.command[0] must"},
        {"{'launch': {'command': ['a'], 'ready': {}}}", "has no check"},
        {"{'launch': {'command': ['a'], 'ready': {'window': true}}}", "needs launch.window"},
        {"{'launch': {'command': ['a'], 'window': {}}}", "launch.window is empty"},
        {"{'launch': {'command': ['a'], 'window': {'role': 'r'}}}",
         "launch.window does not take role"},
        {"{'launch': {'command': ['a'], 'ready': {'port': 80.5}}}",
         "launch.ready.port must be a whole number, not 80.5"},
        {"{'launch': {'command': ['a'], 'env': {'A=B': ''}}}", "launch.env must"},
        {"{'electron': true}", "needs desktop_entry"},
        {"{'paths': ['a/../..']}", "paths[0] must"},
        {"{'paths': ['~$a.docx', '~/Documents']}", "paths[1] must"},
        {"{'paths': ['.', 'a']}", "lies within paths[0]"},
        {"{'paths': ['a/b', './a/']}", "paths[0], \"a/b\", lies within paths[1]"},
        {"{'install': {'packages': {'apt': ['ok', 'a b']}}}", "install.packages.apt[1] must"},
        {"{'install': {'packages': {'apt': ['--force']}}}", "install.packages.apt[0] must"},
        {"{'install': {'run': [{'script': '/bin/sh'}]}}", "install.run[0].script must"},
        {"{'install': {'downloads': [{'url': 'http://h/a'}]}}", "downloads[0].sha256 is required"},
        {"{'install': {'sources': [{'apt': 'http://u:p@h'}]}}", "install.sources[0].apt must"},
        {"{'install': {'sources': [{'apt': 'http://h/\\nA: b'}]}}", "install.sources[0].apt must"},
        {"{'install': {'sources': [{'apt': 'http://h', 'suite': 'a b'}]}}",
         "sources[0].suite must"},
        {"{'install': {'sources': [{'apt': 'http://h', 'suite': './', 'components': ['main'],"
         " 'key': 'k'}]}}",
         "has no components"},
        {"{'ready_checks': [{'name': 'a', 'command': ['a']}, {'name': 'a', 'command': ['b']}]}",
         "ready_checks[1].name, \"a\", is used twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        json_auto_t *given = parse(cases[i][0]);
        json_auto_t *got = declaration_normalise(given, &err);
        if (got || err.code != ERROR_INVALID_REQUEST || !strstr(err.text, cases[i][1]))
            fail_msg("%s: got \"%s\"", cases[i][0], err.text);
    }
}

static void a_request_is_a_declaration_in_normal_form(UNUSED void **state)
{
    json_auto_t *source =
        parse("{'kind': 'request', 'desktop_entry': 'ed', 'open': true, 'install': {'kind':"
              " 'apt_repository', 'package': 'ed', 'extra_packages': ['bc'], 'uri': 'https://h/r',"
              " 'suite': './', 'key_file': '/k'}}");
    json_auto_t *want = parse(
        "{'format': 1, 'desktop_entry': 'ed', 'electron': false, 'from_request': true,"
        " 'install': {'files': '.', 'packages': {'apt': ['ed', 'bc']}, 'sources': [{'apt':"
        " 'https://h/r', 'suite': './', 'components': [], 'key': 'k.gpg'}], 'package_files': [],"
        " 'downloads': [], 'run': [], 'services': [], 'ports': []},"
        " 'launch': {'at': 'boot', 'command': ['env', '-C', '/home/user', 'gtk-launch', 'ed'],"
        " 'window': {}, 'ready': {'window': true, 'timeout_s': 60}, 'env': {}},"
        " 'paths': [], 'ready_checks': []}");
    json_auto_t *got = request_declare(source, "k.gpg", NULL);
    json_auto_t *again = declaration_normalise(got, NULL);
    assert_true(json_equal(got, want));
    assert_true(json_equal(again, want));
}

static void names_come_from_entries(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"org.xfce.mousepad.desktop", "mousepad"},
        {"org.inkscape.Inkscape", "inkscape"},
        {"glabels-3.0", "glabels"},
        {"My__App.x", "my-app-x"},
        {"2048", "2048"},
        {"com.example.App", "app-app"},
        {"", "app-app"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *name = request_app_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

static void only_a_boot_app_lengthens_the_wait(UNUSED void **state)
{
    json_auto_t *boot = parse("{'launch': {'at': 'boot', 'ready': {'timeout_s': 200}}}");
    json_auto_t *demand = parse("{'launch': {'at': 'demand', 'ready': {'timeout_s': 200}}}");
    assert_int_equal(declaration_ready_timeout_s(boot), 230);
    assert_int_equal(declaration_ready_timeout_s(demand), 180);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refusals_say_which_and_where),
        cmocka_unit_test(a_request_is_a_declaration_in_normal_form),
        cmocka_unit_test(names_come_from_entries),
        cmocka_unit_test(only_a_boot_app_lengthens_the_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
