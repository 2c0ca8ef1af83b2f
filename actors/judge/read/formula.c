#include "actors/judge/read/formula.h"

#include <ctype.h>
#include <strings.h>

#include "actors/judge/read/sheet.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || (c & 0x80) || c == '_' || c == '.' || c == '$';
}

/* A token is a quoted text, a word or any one character. */
static size_t token_size(const char *text)
{
    size_t size = 1;
    if (*text == '"' || *text == '\'') {
        for (; text[size]; size++)
            if (text[size] == *text && text[++size] != *text)
                break;
    } else if (is_in_word(*text)) {
        while (is_in_word(text[size]))
            size++;
    }
    return size;
}

/* Takes what follows a "[", and gives what follows its "]". */
static const char *add_odf_reference(struct buf *out, const char *text)
{
    AUTO_BUF struct buf sheet = {0};
    while (*text && *text != ']') {
        const char *start = text += *text == '$';
        text += *text == '\'' ? token_size(text) : strcspn(text, ".]");
        size_t size = (size_t)(text - start);
        if (size && (size != sheet.size || memcmp(start, sheet.data, size) != 0)) {
            buf_truncate(&sheet, 0);
            buf_add(&sheet, start, size);
            buf_format(out, "%s!", sheet.data);
        }
        text += *text == '.';
        size = strcspn(text, ":]");
        size += text[size] == ':';
        buf_add(out, text, size);
        text += size;
    }
    return text + (*text == ']');
}

char *formula_from_odf(const char *text)
{
    struct buf out = {0};
    const char *equals = strchr(text, '=');
    for (text = equals ? equals : text; *text;) {
        if (*text == '[') {
            text = add_odf_reference(&out, text + 1);
            continue;
        }
        size_t size = token_size(text);
        buf_add(&out, *text == ';' ? "," : *text == '|' ? ";" : text, size);
        text += size;
    }
    return buf_take(&out);
}

/* Shifts "B2", or with `in_range` also the "B" of "B:C" and the "2" of "2:3". */
static bool add_shifted(struct buf *out, const char *word, bool in_range, long rows, long columns)
{
    bool column_fixed = *word == '$';
    const char *at = word + column_fixed;
    long column = 0, row = 0;
    for (; *at >= 'A' && *at <= 'Z' && column <= LIMIT_SHEET_COLUMNS; at++)
        column = column * 26 + (*at - 'A' + 1);
    bool row_fixed = column ? *at == '$' : column_fixed;
    for (at += column && row_fixed; isdigit((unsigned char)*at) && row <= LIMIT_SHEET_ROWS; at++)
        row = row * 10 + (*at - '0');
    if (*at || column > LIMIT_SHEET_COLUMNS || (in_range ? !column && !row : !column || !row))
        return false;
    if (column) {
        long moved = MAX(1, column + (column_fixed ? 0 : columns));
        struct cell_name name = cell_name(0, (size_t)moved - 1);
        buf_format(out, "%s%.*s", column_fixed ? "$" : "", (int)strlen(name.text) - 1, name.text);
    }
    if (row)
        buf_format(out, "%s%ld", row_fixed ? "$" : "", row + (row_fixed ? 0 : rows));
    return true;
}

char *formula_shift(const char *text, long rows, long columns)
{
    struct buf out = {0};
    for (size_t size; *text; text += size) {
        size = token_size(text);
        AUTO_FREE char *word = xstrndup(text, size);
        bool in_range = text[size] == ':' || (out.size && out.data[out.size - 1] == ':');
        if (text[size] == '(' || text[size] == '!' ||
            !add_shifted(&out, word, in_range, rows, columns))
            buf_add_text(&out, word);
    }
    return buf_take(&out);
}

static void add_word(struct buf *out, const char *word)
{
    static const char *const prefixes[] = {"_xlfn.", "_xlws.", "COM.MICROSOFT."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(word, prefixes[i], strlen(prefixes[i])) == 0)
            word += strlen(prefixes[i]);
    double number;
    if (value_parse_number(word, &number))
        buf_format(out, "%.15g", number);
    else
        for (; *word; word++)
            buf_add(out, &(char){(char)toupper((unsigned char)*word)}, *word != '\'');
}

static char *canonical(const char *text)
{
    struct buf out = {0};
    text += strspn(text, BLANKS);
    text += *text == '=';
    bool in_array = false; /* where a semicolon ends a row */
    for (size_t size; *(text += strspn(text, BLANKS)); text += size) {
        size = token_size(text);
        AUTO_FREE char *token = xstrndup(text, size);
        in_array = *token == '{' || (in_array && *token != '}');
        if (*token == '"')
            buf_add_text(&out, token);
        else
            add_word(&out, *token == ';' && !in_array ? "," : token);
        if ((strcasecmp(token, "true") == 0 || strcasecmp(token, "false") == 0) &&
            text_starts(text + size, "()"))
            size += strlen("()");
    }
    return buf_take(&out);
}

bool formula_same(const char *one, const char *other)
{
    if (text_is(one, other))
        return true;
    AUTO_FREE char *first = canonical(one), *second = canonical(other);
    return text_is(first, second);
}
