#include "actors/helper/bundle/rea/env_toml.h"

#include "proto/text.h"

#define BLANKS " \t\r"
#define KEY "[A-Za-z0-9_-]+"
#define LINE_END "[" BLANKS "]*(#.*)?$"

/* `quote` begins a whole string. TOML's escapes are JSON's, but for two that REA never writes. */
static json_t *parse_string(const char *quote)
{
    const char *end = quote + 1;
    while (*end != *quote)
        end += *end == '\\' && *quote == '"' ? 2 : 1;
    size_t size = (size_t)(end - quote);
    return *quote == '"' ? json_loadb(quote, size + 1, JSON_DECODE_ANY, NULL)
                         : json_bytes(quote + 1, size - 1);
}

static bool read_line(const char *line, json_t *top, json_t **table)
{
    bool is_table = text_matches(line, "^\\[" KEY "]" LINE_END);
    if (!is_table &&
        !text_matches(line, "^" KEY "[ \t]*=[ \t]*(\"([^\"\\\\]|\\\\.)*\"|'[^']*')" LINE_END))
        return *line == '\0' || *line == '#';
    AUTO_FREE char *key = xstrndup(line + is_table, strcspn(line + is_table, "]= \t"));
    json_t *parent = is_table ? top : *table;
    if (json_object_get(parent, key))
        return false;
    json_t *value = is_table ? json_object() : parse_string(strpbrk(line, "\"'"));
    if (is_table)
        *table = value;
    return json_object_set_new(parent, key, value) == 0;
}

json_t *env_toml_parse(const struct buf *text, struct error *err)
{
    if (strlen(buf_text(text)) != text->size)
        return error_null(err, ERROR_INVALID_REQUEST, "line 1: it must be saved as UTF-8.");
    const char *whole = buf_text(text);
    AUTO_FREE char *copy = xstrdup(whole + (text_starts(whole, UTF8_MARK) ? strlen(UTF8_MARK) : 0));
    json_auto_t *top = json_object();
    json_t *table = top;
    int number = 1;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")); number++)
        if (!read_line(line + strspn(line, BLANKS), top, &table))
            return error_null(err, ERROR_INVALID_REQUEST,
                              "line %d: it must be a [table] or key = \"text\", each given once.",
                              number);
    return json_incref(top);
}
