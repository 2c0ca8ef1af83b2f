#include "actors/runtime/terminal/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "proto/settings.h"
#include "proto/text.h"

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void terminal_escape(struct buf *out, const char *text, size_t size, bool keep_layout)
{
    for (size_t at = 0, length; at < size; at += MAX(length, 1)) {
        uint32_t code = 0;
        length = utf8_decode(text + at, size - at, &code);
        bool is_layout = code == '\n' || code == '\t';
        if (length > 0 && (!is_control(code) || (keep_layout && is_layout)))
            buf_add(out, text + at, length);
        else if (length > 1)
            buf_format(out, "\\u%04x", code);
        else
            buf_format(out, "\\x%02x", (unsigned char)text[at]);
    }
}

size_t terminal_width(const char *text)
{
    size_t width = 0;
    uint32_t code;
    for (size_t left = strlen(text), length; left && (length = utf8_decode(text, left, &code));
         text += length, left -= length) {
        int columns = wcwidth((wchar_t)code);
        width += columns < 0 ? 1 : (size_t)columns;
    }
    return width;
}

size_t terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static bool has_colour(FILE *stream)
{
    return isatty(fileno(stream)) && !environment_text("NO_COLOR") &&
           !text_is(environment_text("TERM"), "dumb");
}

void terminal_write(FILE *stream, enum tone tone, const char *text, size_t size)
{
    static const char *const codes[] = {[TONE_STRONG] = "1",
                                        [TONE_DIM] = "2",
                                        [TONE_GOOD] = "32",
                                        [TONE_WARNING] = "33",
                                        [TONE_BAD] = "31"};
    AUTO_BUF struct buf safe = {0};
    terminal_escape(&safe, text, size, true);
    if (stream != stdout)
        fflush(stdout);
    if (tone != TONE_PLAIN && has_colour(stream))
        fprintf(stream, "\033[%sm%s\033[0m", codes[tone], buf_text(&safe));
    else
        fputs(buf_text(&safe), stream);
}

void terminal_print(enum tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    terminal_write(stdout, tone, text, strlen(text));
}

void terminal_print_json(const json_t *value)
{
    AUTO_FREE char *text =
        xcheck(json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)));
    /* DEL is the one control character that jansson leaves, and it can only be in a string. */
    for (char *rest = text, *part; (part = strsep(&rest, "\x7f"));)
        printf("%s%s", part, rest ? "\\u007f" : "\n");
}
