#include "proto/app/document.h"

#include <ctype.h>

#include "proto/text.h"

static uint32_t utf16_unit(const char *bytes, bool big_endian)
{
    return (uint32_t)(uint8_t)bytes[!big_endian] << 8 | (uint8_t)bytes[big_endian];
}

static void add_utf16(struct buf *out, const char *bytes, size_t size, bool big_endian)
{
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t point = utf16_unit(bytes + at, big_endian);
        uint32_t next = at + 4 <= size ? utf16_unit(bytes + at + 2, big_endian) : 0;
        if ((point & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
            point = 0x10000 + ((point & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        }
        utf8_encode(out, point);
    }
}

/* JSON begins with an ASCII character, so UTF-16 shows by a zero byte even without a mark. */
static void add_as_utf8(struct buf *out, const char *bytes, size_t size)
{
    uint32_t first = size >= 2 ? utf16_unit(bytes, true) : UINT16_MAX;
    if (first == 0xFEFF || first < 0x80)
        add_utf16(out, bytes, size, true);
    else if (first == 0xFFFE || (first & 0x80FF) == 0)
        add_utf16(out, bytes, size, false);
    else if (size > 0)
        buf_add(out, bytes, size);
    while (text_starts(buf_text(out), UTF8_MARK))
        buf_drop_front(out, strlen(UTF8_MARK));
}

static bool follows_comma(const char *text, size_t at)
{
    while (at > 0 && isspace((unsigned char)text[at - 1]))
        at--;
    return at > 0 && text[at - 1] == ',';
}

static const char *likely_slip(const struct buf *text, const json_error_t *problem)
{
    size_t end = MIN((size_t)problem->position, text->size);
    const char *last = buf_text(text) + (end ? end - 1 : 0);
    if (json_error_code(problem) == json_error_invalid_utf8)
        return " Save the file as UTF-8.";
    if (json_error_code(problem) == json_error_duplicate_key)
        return " Keep one of the two.";
    if ((*last == '}' || *last == ']') && follows_comma(buf_text(text), end - 1))
        return " Remove the trailing comma before it.";
    if (*last == '/' || *last == '#')
        return " JSON has no comments.";
    if (*last == '`')
        return " Remove the Markdown fence.";
    if (*last == '\'' || strstr(problem->text, "“") || strstr(problem->text, "”"))
        return " JSON takes only straight double quotes.";
    if (strstr(problem->text, "'\u00A0'"))
        return " That is a no-break space; use a plain one.";
    return "";
}

json_t *document_parse(const char *bytes, size_t size, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    add_as_utf8(&text, bytes, size);
    if (strspn(buf_text(&text), " \t\r\n") == text.size)
        return error_null(err, ERROR_INVALID_REQUEST, "it is empty.");
    json_error_t problem;
    json_t *value = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &problem);
    if (!value)
        error_fill(err, ERROR_INVALID_REQUEST, "line %d, column %d: %s.%s", problem.line,
                   problem.column, problem.text, likely_slip(&text, &problem));
    return value;
}
