/* Any bytes from a computer, on their way into JSON and onto an operator's terminal. */
#include "actors/runtime/terminal/terminal.h"
#include "proto/limits.h"
#include "proto/ops/start.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"

static void check_harmless(const char *bytes, size_t size)
{
    AUTO_BUF struct buf shown = {0};
    terminal_escape(&shown, bytes, size, false);
    for (size_t at = 0, step; at < shown.size; at += step) {
        uint32_t point = 0;
        step = utf8_decode(shown.data + at, shown.size - at, &point);
        assert(step > 0 && point >= ' ' && (point < 0x7f || point > 0x9f) && point != 0x202e);
    }
    assert(terminal_width(buf_text(&shown)) <= shown.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf input = fuzz_input(data, size), repaired = {0};
    const char *bytes = (const char *)data;
    utf8_repair(&repaired, bytes, size);
    assert(utf8_valid(bytes, size) == fuzz_same(&repaired, &input));

    /* jansson has a check of its own, and is the judge here. */
    size_t half = utf8_prefix(buf_text(&repaired), repaired.size, repaired.size / 2);
    json_auto_t *whole = json_stringn(buf_text(&repaired), repaired.size);
    json_auto_t *part = json_stringn(buf_text(&repaired), half);
    json_auto_t *given = json_stringn(bytes, size);
    assert(whole && part && half <= repaired.size / 2 &&
           utf8_valid(bytes, size) == (given != NULL));

    AUTO_FREE char *last = text_last_line(input.data);
    assert(!strchr(last, '\n') && strstr(input.data, last));
    struct screen screen;
    if (screen_parse(input.data, &screen))
        assert(screen.height >= LIMIT_SCREEN_MIN_HEIGHT && screen.width <= LIMIT_SCREEN_SIDE);
    check_harmless(bytes, size);
    return 0;
}
