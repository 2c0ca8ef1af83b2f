/* A sheet is {name, rows}, where a row is a list of cells with no empty ones at its end. A cell is
 * null, a string, a number, true, false or {formula, value}, whose value is null if the
 * file has none. A date is a string in ISO 8601. */
#pragma once

#include "proto/json.h"

#define DAY_S 86400
#define DAYS_BEFORE_1970 25569 /* as spreadsheets count */

/* Fills the sheets of one file. */
struct workbook {
    json_t *sheets;
    size_t values;
    struct error *err;
};

/* Fills `err` if the name is taken. */
void workbook_add_sheet(struct workbook *book, const char *name);

/* Takes the cell, and puts it in the last sheet. Gives false, and fills `err`, over a limit. */
bool workbook_put(struct workbook *book, size_t row, size_t column, json_t *cell);

/* Puts the cell, which it takes, anywhere. Gives the number of places that this added. */
size_t sheet_put(json_t *sheet, size_t row, size_t column, json_t *cell);

/* Lends a cell, which is null where there is none. */
json_t *sheet_cell(const json_t *sheet, size_t row, size_t column);

/* The sheet of that name, the first for NULL; or NULL. A CSV file's answers to any name. */
json_t *sheet_named(const json_t *sheets, const char *name);

/* Takes the value. `formula` may be NULL. */
json_t *cell_new(json_t *value, const char *formula);

/* Reads text as a spreadsheet does when it is typed, but keeps "007" and long ids as text. */
json_t *cell_from_text(const char *text, bool decimal_comma);

/* A moment, in days since 30 December 1899; or with `is_duration` a length of time. */
json_t *cell_from_days(double days, bool is_duration);

json_t *cell_value(const json_t *cell);
const char *cell_formula(const json_t *cell);

/* Formulas are compared by their text, since their values follow from other cells. */
bool cell_same(const json_t *one, const json_t *other);

struct cell_name {
    char text[32];
};
struct cell_name cell_name(size_t row, size_t column);
