/* A line with a pointer, and then the JSON or XML that it points into. */
#include "actors/judge/pointer.h"
#include "actors/judge/read/plain.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf input = fuzz_input(data, size), text = {0}, path = {0};
    AUTO_FREE char *line = fuzz_take_line(&input), *pointer = xformat("/%s", line);
    struct error err = {0};
    const char *format;
    json_auto_t *view = plain_decode(&input, &text) ? plain_view("", &text, &format, &err) : NULL;
    if (!view)
        return 0;
    assert(selector_is_valid(line) || selector_count(line, view) == 0);

    json_t *value;
    enum reach reach = pointer_resolve(view, pointer, &value, &path, &err);
    assert((reach == REACH_VALUE) == (value != NULL));
    assert((reach == REACH_FAULT) == (*err.text != '\0'));
    assert(!value || pointer_get(view, buf_text(&path)) == value);
    return 0;
}
