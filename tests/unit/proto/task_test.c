#include "tests/unit/unit.h"

#include "proto/app/task.h"
#include "proto/text.h"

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

#define TASK(checks, more) "{'prompt': 'p', 'checks': [" checks "]" more "}"
#define CHECK(kind, members) TASK("{'kind': '" kind "', 'file': 'f'" members "}", "")
#define PRESENT "{'kind': 'file_present', 'file': 'f'}"
#define READER ", 'readers': [{'id': 'r', 'file': 'f', 'argv': ['cat'], 'output': 'json'}]"

static void refusals_begin_with_the_path(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"{'format': 2, 'later': 1}", "format must be 1, not 2. It needs a newer"},
        {"{'prompt': ' ', 'checks': []}", "prompt must"},
        {"{'prompt': 'REPLACE: this', 'checks': []}", "prompt must"},
        {TASK("", ""), "checks must have at least 1"},
        {TASK(PRESENT, ", 'name': 'smoke'"), "name must"},
        {TASK(PRESENT, ", 'quiet_ms': 60001"), "quiet_ms must"},
        {TASK(PRESENT, ", 'files': '../x'"), "files must"},
        {TASK(PRESENT, ", 'solution': [{'action': 'type'}]"), "solution[0].text is required"},
        {TASK(PRESENT, READER), "readers[0] must be the reader of some check"},
        {TASK("{'kind': 'lines_absent', 'reader': 'r', 'lines': ['a']}", READER),
         "checks[0].reader must have the output \"lines\""},
        {TASK("{'kind': 'lines_absent', 'lines': ['a']}", ""), "checks[0].file is required"},
        {TASK("{'kind': 'file_absent', 'file': 'a/../b'}", ""), "checks[0].file must"},
        {TASK("{'kind': 'file_absent', 'file': '/etc/passwd'}", ""), "checks[0].file must"},
        {TASK("{'kind': 'command', 'id': 'a', 'argv': ['x']}, "
              "{'kind': 'command', 'id': 'a', 'argv': ['x']}",
              ""),
         "checks[1].id must be unique"},
        {TASK("{'kind': 'window_present'}", ""), "checks[0] must have at least one of title"},
        {TASK("{'kind': 'answer_equals', 'value': []}", ""), "checks[0].value must"},
        {CHECK("cells", ""), "checks[0].kind must be one of file_present, file_absent,"},
        {CHECK("screen_judge", ", 'question': 'q'"), "checks[0].kind cannot be screen_judge"},
        {CHECK("lines_present", ", 'lines': ['a', 'a']"), "checks[0].lines[1] repeats"},
        {CHECK("lines_present", ", 'lines': ['a\\nb']"), "checks[0].lines[0] must"},
        {CHECK("line_count", ", 'equals': 1"), "checks[0] must have exactly one of exact"},
        {CHECK("row_count", ", 'table': 't', 'equals': 1, 'at_most': 2"),
         "checks[0] must have exactly one of equals"},
        {CHECK("row_absent", ", 'table': 't', 'where': {}"), "checks[0].where must"},
        {CHECK("row_present", ", 'table': 't', 'where': {'at': 'Tue Dec  1 10:00:00 2026'}"),
         "checks[0].where.at must not be a date"},
        {CHECK("value_equals", ", 'pointer': '/a'"), "checks[0].value is required"},
        {CHECK("value_equals", ", 'pointer': '', 'value': 1"), "checks[0].pointer must"},
        {CHECK("value_equals", ", 'pointer': '/a', 'value': '2026-12-01T10:00:00Z'"),
         "checks[0].value must not be a date"},
        {CHECK("value_equals", ", 'pointer': '/a', 'value': '1', 'tolerance': 1"),
         "checks[0].tolerance needs"},
        {CHECK("cell_equals", ", 'cell': '2B', 'value': 1"), "checks[0].cell must"},
        {CHECK("cell_equals", ", 'cell': 'B2'"), "checks[0] must have exactly one of value"},
        {CHECK("cell_equals", ", 'cell': 'A1:B2', 'value': [[1, 2], [3]]"),
         "checks[0].value must be a list of 2 rows"},
        {CHECK("image_matches", ""), "checks[0] must have at least one of width"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        json_auto_t *given = parse(cases[i][0]), *task = task_normalise(given, &err);
        if (task || err.code != ERROR_INVALID_REQUEST || !text_starts(err.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], err.text);
    }
}

static void the_normal_form_is_stable(UNUSED void **state)
{
    json_auto_t *given = parse(
        "{'format': 1.0, 'prompt': ' Do it.\\n', 'setup': null, 'checks': ["
        "{'kind': 'Cell_Equals', 'file': '~/a.ods', 'cell': '$b$2', 'value': null},"
        "{'kind': 'value_equals', 'reader': 'r', 'pointer': '/a', 'value': null, 'id': 'check-3'},"
        "{'kind': 'setting_equals', 'key': '/a/b', 'value': '[1]'},"
        "{'kind': 'rest_unchanged', 'file': '/home/user/a.ods'}],"
        "'solution': [{'action': 'wait', 'ms': '5'}]" READER "}");
    json_auto_t *checks = parse(
        "[{'kind': 'cell_equals', 'file': 'a.ods', 'cell': 'B2', 'value': null, 'id': 'check-1'},"
        "{'kind': 'value_equals', 'reader': 'r', 'file': 'f', 'pointer': '/a', 'value': null,"
        " 'id': 'check-3'},"
        "{'kind': 'setting_equals', 'key': '/a/b', 'value': '[1]', 'id': 'check-4'},"
        "{'kind': 'rest_unchanged', 'file': 'a.ods', 'id': 'check-5'}]");
    json_auto_t *task = task_normalise(given, NULL), *again = task_normalise(task, NULL);
    assert_true(json_equal(json_object_get(task, "checks"), checks));
    assert_true(json_equal(task, again));
    assert_string_equal(json_get_text(task, "prompt", ""), "Do it.");
    assert_null(json_object_get(task, "quiet_ms"));
    assert_false(task_guards_all_documents(task));

    AUTO_WORDS struct words files = {0};
    task_list_files(task, &files);
    AUTO_FREE char *listed = words_join(words_list(&files), " ");
    assert_string_equal(listed, "a.ods f .config/dconf/user");
}

static void names_and_documents_are_told_from_others(UNUSED void **state)
{
    assert_true(task_is_name("add-2-lines") && task_is_document("Documents/a.b/notes.txt"));
    for (const char *const *name = (const char *[]){"", "12", "com1", "a--b", "A", NULL}; *name;)
        assert_false(task_is_name(*name++));
    static const char *const others[] = {".config/a", "a/.~lock.b#", "a~", "a/~$b.docx",
                                         "a.db-wal"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(task_is_document(others[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refusals_begin_with_the_path),
        cmocka_unit_test(the_normal_form_is_stable),
        cmocka_unit_test(names_and_documents_are_told_from_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
