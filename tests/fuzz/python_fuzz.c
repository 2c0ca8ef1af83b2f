/* A bundle's Python, and its env.toml, give values that are JSON, or an error with a line. */
#include "actors/helper/bundle/rea/env_toml.h"
#include "actors/helper/bundle/rea/python.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"

static void check(const json_t *value, const struct error *err, const char *beginning)
{
    assert(value ? fuzz_can_write(value)
                 : err->code == ERROR_INVALID_REQUEST && text_starts(err->text, beginning));
}

/* A string's JSON is Python too, and must read as the same string. */
static void check_string(const json_t *string)
{
    struct error err;
    AUTO_FREE char *shown = json_show(string), *source = xformat("SAME = %s", shown);
    AUTO_PYTHON struct python *python = python_open("a.py", source, strlen(source), &err);
    assert(python && json_equal(python_constant(python, "SAME", JSON_STRING, true, &err), string));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_BUF struct buf input = fuzz_input(data, size), toml = fuzz_take_part(&input);
    json_auto_t *env = env_toml_parse(&toml, &err);
    check(env, &err, "line ");

    AUTO_PYTHON struct python *python = python_open("a.py", buf_text(&input), input.size, &err);
    if (!python) {
        check(NULL, &err, "a.py: line ");
        return 0;
    }
    check(python_constant(python, "CHECKS", JSON_ARRAY, true, &err), &err, "a.py: line ");
    check(python_constant(python, "MODES", JSON_OBJECT, false, &err), &err, "a.py: line ");
    check(python_decorator(python, "App", "linux", " Launch ", " linux get_data ", &err), &err,
          "a.py: line ");
    const json_t *text = python_constant(python, "TEXT", JSON_STRING, true, &err);
    check(text, &err, "a.py: line ");
    if (text)
        check_string(text);
    return 0;
}
