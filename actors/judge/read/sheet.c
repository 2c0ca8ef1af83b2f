#include "actors/judge/read/sheet.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "actors/judge/limits.h"
#include "actors/judge/read/formula.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define LAST_DAY 2958465 /* in the year 9999 */
#define EXACT_DIGITS 15
#define DIGITS "0123456789"

void workbook_add_sheet(struct workbook *book, const char *name)
{
    json_t *sheet;
    EACH_ITEM (sheet, book->sheets)
        if (text_is(json_get_text(sheet, "name", ""), name ? name : ""))
            error_fill(book->err, ERROR_FAILED, "it has two sheets of one name");
    json_array_append_new(
        book->sheets, JSON_OBJECT({"name", json_text(name ? name : "")}, {"rows", json_array()}));
}

size_t sheet_put(json_t *sheet, size_t row, size_t column, json_t *cell)
{
    json_t *rows = json_object_get(sheet, "rows");
    size_t added = 0;
    for (; json_array_size(rows) <= row; added += 8) /* a row takes about as much memory */
        json_array_append_new(rows, json_array());
    json_t *cells = json_array_get(rows, row);
    for (; json_array_size(cells) <= column; added++)
        json_array_append_new(cells, json_null());
    json_array_set_new(cells, column, cell);
    return added;
}

bool workbook_put(struct workbook *book, size_t row, size_t column, json_t *cell)
{
    json_auto_t *owned = cell;
    json_t *sheet = json_array_get(book->sheets, json_array_size(book->sheets) - 1);
    if (json_is_null(cell))
        return true;
    if (!sheet || row >= LIMIT_SHEET_ROWS || column >= LIMIT_SHEET_COLUMNS)
        return error_set(book->err, ERROR_FAILED, "it has a cell outside any sheet");
    book->values += MAX(1, sheet_put(sheet, row, column, json_incref(owned)));
    return book->values <= 2 * LIMIT_VIEW_VALUES ||
           error_set(book->err, ERROR_FAILED, "it has too many cells");
}

json_t *sheet_cell(const json_t *sheet, size_t row, size_t column)
{
    return json_or_null(
        json_array_get(json_array_get(json_object_get(sheet, "rows"), row), column));
}

json_t *sheet_named(const json_t *sheets, const char *name)
{
    json_t *sheet;
    EACH_ITEM (sheet, sheets) {
        const char *own = json_get_text(sheet, "name", "");
        if (!name || text_is(own, name) || (!*own && json_array_size(sheets) == 1))
            return sheet;
    }
    return NULL;
}

json_t *cell_new(json_t *value, const char *formula)
{
    json_auto_t *owned = value;
    /* Calc saves a plain TRUE as a formula, whose value may be 1. */
    if (text_is(formula, "=TRUE()") || text_is(formula, "=FALSE()"))
        return json_boolean(text_is(formula, "=TRUE()"));
    if (formula)
        return JSON_OBJECT({"formula", json_text(formula)}, {"value", json_incref(owned)});
    return json_is_string(owned) && !json_string_length(owned) ? json_null() : json_incref(owned);
}

static bool reads_as_number(const char *text, bool decimal_comma, double *number)
{
    char plain[40];
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, DIGITS);
    if (!whole || whole > EXACT_DIGITS || (whole > 1 && *digits == '0') ||
        strlen(text) >= sizeof(plain))
        return false;
    memcpy(plain, text, strlen(text) + 1);
    if (decimal_comma && digits[whole] == ',')
        *strchr(plain, ',') = '.';
    return value_parse_number(plain, number);
}

json_t *cell_from_text(const char *text, bool decimal_comma)
{
    double number;
    if (reads_as_number(text, decimal_comma, &number))
        return json_number(number);
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        return json_boolean(strcasecmp(text, "true") == 0);
    return *text ? json_text(text) : json_null();
}

json_t *cell_from_days(double days, bool is_duration)
{
    if (!(fabs(days) <= LAST_DAY) || (is_duration && days < 0))
        return json_number(isfinite(days) ? days : 0);
    long long seconds = llround(days * DAY_S);
    if (is_duration)
        return json_format("%02lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60);
    struct tm parts;
    char text[40];
    gmtime_r(&(time_t){seconds - (long long)DAYS_BEFORE_1970 * DAY_S}, &parts);
    strftime(text, sizeof(text), seconds % DAY_S ? "%FT%T" : "%F", &parts);
    return json_text(text);
}

json_t *cell_value(const json_t *cell)
{
    return json_is_object(cell) ? json_object_get(cell, "value") : (json_t *)cell;
}

const char *cell_formula(const json_t *cell)
{
    return json_get_text(cell, "formula", NULL);
}

bool cell_same(const json_t *one, const json_t *other)
{
    if (cell_formula(one) && cell_formula(other))
        return formula_same(cell_formula(one), cell_formula(other));
    return value_same(one, other);
}

struct cell_name cell_name(size_t row, size_t column)
{
    struct cell_name name;
    char letters[8] = {0}, *first = letters + sizeof(letters) - 1;
    for (column++; column && first > letters; column = (column - 1) / 26)
        *--first = (char)('A' + (column - 1) % 26);
    snprintf(name.text, sizeof(name.text), "%s%zu", first, row + 1);
    return name;
}
