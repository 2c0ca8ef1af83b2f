#include "proto/app/entry.h"

#include "proto/text.h"

static const char escapes[] = ENTRY_ESCAPES, escaped[] = ENTRY_ESCAPED;

/* The value of the last Exec of the main group, up to the end of the text; or NULL. */
static const char *find_command(const char *text)
{
    const char *found = NULL;
    bool in_main = false;
    for (const char *line = text; *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\r\n");
        if (*line == '[')
            in_main = text_starts(line, "[Desktop Entry]");
        if (!in_main || !text_starts(line, "Exec"))
            continue;
        const char *sign = line + strlen("Exec") + strspn(line + strlen("Exec"), " \t");
        if (*sign == '=')
            found = sign + 1 + strspn(sign + 1, " \t");
    }
    return found;
}

static char *unescape(const char *value, size_t size)
{
    AUTO_BUF struct buf plain = {0};
    for (size_t i = 0; i < size; i++) {
        const char *escape =
            value[i] == '\\' && i + 1 < size ? strchr(escapes, value[i + 1]) : NULL;
        buf_add(&plain, escape ? escaped + (escape - escapes) : value + i, 1);
        i += escape != NULL;
    }
    return buf_take(&plain);
}

static bool split(const char *at, struct words *words)
{
    while (*(at += strspn(at, " \t"))) {
        AUTO_BUF struct buf word = {0};
        bool quoted = false;
        for (; *at && (quoted || !strchr(" \t", *at)); at++) {
            if (*at == '"') {
                quoted = !quoted;
                continue;
            }
            if (quoted && *at == '\\' && at[1] && strchr(ENTRY_ESCAPED_IN_QUOTES, at[1]))
                at++;
            buf_add(&word, at, 1);
        }
        if (quoted)
            return false;
        words_add(words, buf_text(&word));
    }
    return true;
}

const char *entry_read_command(const char *text, struct words *command, struct error *err)
{
    const char *value = find_command(text);
    if (!value)
        return error_null(err, ERROR_FAILED, "it has no Exec line");
    AUTO_FREE char *plain = unescape(value, strcspn(value, "\r\n"));
    return split(plain, command)
               ? value
               : error_null(err, ERROR_FAILED, "its Exec line has an unterminated quote");
}
