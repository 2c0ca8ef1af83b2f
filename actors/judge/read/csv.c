#include "actors/judge/read/csv.h"

#include "actors/judge/read/sheet.h"
#include "proto/text.h"

#define SAMPLED_ROWS 200
#define DIGITS "0123456789"

/* Reads one field, and gives the place of what ends it; or NULL if its quote is never closed. */
static const char *read_field(const char *text, char separator, struct buf *field)
{
    buf_truncate(field, 0);
    for (bool quoted = *text == '"'; quoted;) {
        const char *quote = strchr(++text, '"');
        if (!quote)
            return NULL;
        quoted = quote[1] == '"';
        buf_add(field, text, (size_t)(quote - text) + quoted);
        text = quote + 1;
    }
    size_t size = strcspn(text, (char[]){separator, '\n', '\0'});
    buf_add(field, text, size);
    return text + size;
}

/* Counts most the rows that it parts, and then those with as many cells as the first. */
static size_t rate_separator(const char *text, char separator)
{
    size_t rating = 0, first_count = 0, count = 0;
    bool quoted = false, at_start = true;
    for (size_t rows = 0; rows < SAMPLED_ROWS; text++) {
        if (*text == '"' && (quoted || at_start || text[-1] == '"'))
            quoted = !quoted;
        at_start = *text && strchr("\t;,|\n", *text);
        count += !quoted && *text == separator;
        if (!*text || (!quoted && *text == '\n')) {
            first_count = rows++ ? first_count : count;
            rating += count ? SAMPLED_ROWS + (count == first_count) : 0;
            count = 0;
        }
        if (!*text)
            break;
    }
    return rating;
}

/* A comma loses a tie, since it also stands in numbers and sentences. */
static char find_separator(const char *text)
{
    char best = ',';
    size_t best_rating = 0;
    for (const char *separator = "\t;,|"; *separator; separator++) {
        size_t rating = rate_separator(text, *separator);
        if (rating > best_rating) {
            best = *separator;
            best_rating = rating;
        }
    }
    return best;
}

/* Whether it is such as "1.200", whose mark may stand between thousands. */
static bool may_be_grouped(const char *field, char mark)
{
    field += *field == '-';
    size_t size = strspn(field, DIGITS);
    return size >= 1 && size <= 3 && *field != '0' && field[size] == mark &&
           strspn(field + size + 1, DIGITS) == 3 && !field[size + 4];
}

struct decimal_marks {
    bool point, comma;
};

/* Those that some number has where they can only be decimal. */
static struct decimal_marks find_decimal_marks(const char *text, char separator)
{
    AUTO_BUF struct buf field = {0};
    struct decimal_marks marks = {0};
    for (; *text && (text = read_field(text, separator, &field)); text += *text != '\0') {
        const char *number = buf_text(&field), *mark = number + field.size;
        while (mark > number && strchr(DIGITS, *--mark))
            continue;
        if (number[strspn(number, "-.," DIGITS)] || !*mark || strchr(number, *mark) != mark ||
            may_be_grouped(number, *mark))
            continue;
        marks.point |= *mark == '.';
        marks.comma |= *mark == ',';
    }
    return marks;
}

json_t *csv_read(const char *text, struct error *err)
{
    char separator = find_separator(text);
    if (text_starts(text, "sep=") && text[4] && text[5] == '\n') { /* Excel's hint */
        separator = text[4];
        text += strlen("sep=;\n");
    }
    /* Where semicolons part the cells, either mark may be the decimal one. */
    struct decimal_marks marks = find_decimal_marks(separator == ';' ? text : "", separator);
    json_auto_t *sheets = json_array();
    struct workbook book = {.sheets = sheets, .err = err};
    workbook_add_sheet(&book, "");
    AUTO_BUF struct buf field = {0};
    for (size_t row = 0, column = 0; *text; text += *text != '\0') {
        text = read_field(text, separator, &field);
        if (!text)
            return error_null(err, ERROR_FAILED, "a quote in its row %zu is never closed", row + 1);
        const char *content = buf_text(&field);
        bool is_grouped = (marks.comma && may_be_grouped(content, '.')) ||
                          (marks.point && may_be_grouped(content, ','));
        json_t *cell =
            cell_new(is_grouped ? json_text(content) : cell_from_text(content, separator == ';'),
                     *content == '=' && content[1] ? content : NULL);
        if (!workbook_put(&book, row, column, cell))
            return NULL;
        row += *text == '\n';
        column = *text == '\n' ? 0 : column + 1;
    }
    return JSON_OBJECT({"sheets", json_incref(sheets)});
}
