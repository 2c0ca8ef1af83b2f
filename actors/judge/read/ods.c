#include "actors/judge/read/ods.h"

#include <time.h>

#include "actors/judge/read/formula.h"
#include "actors/judge/read/sheet.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define CELLS "table-cell covered-table-cell "

struct ods {
    struct workbook book;
    struct prose *prose;
    size_t row, column, row_count, column_count;
    json_t *value; /* NULL where the cell's paragraphs are its value */
    char *formula;
    size_t cell_depth; /* of the elements open in a cell, and the cell */
};

static size_t repeats(const char **attributes, const char *name)
{
    long count = xml_integer(attributes, name, 1);
    return (size_t)MAX(1, MIN(count, LIMIT_SHEET_ROWS + 1));
}

static json_t *read_date(const char *text)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (!rest || (*rest == 'T' && !strptime(rest, "T%H:%M:%S", &parts)))
        return json_text(text);
    const char *fraction = strchr(rest, '.');
    double seconds = (double)timegm(&parts) + (fraction ? strtod(fraction, NULL) : 0);
    return cell_from_days(seconds / DAY_S + DAYS_BEFORE_1970, false);
}

/* From "PT12H30M00S". */
static json_t *read_duration(const char *text)
{
    double seconds = 0;
    for (const char *at = text; *(at += strcspn(at, "0123456789"));) {
        char *unit;
        double count = strtod(at, &unit);
        seconds += count * (*unit == 'D' ? DAY_S : *unit == 'H' ? 3600 : *unit == 'M' ? 60 : 1);
        at = unit;
    }
    return cell_from_days((*text == '-' ? -seconds : seconds) / DAY_S, true);
}

static json_t *read_value(const char **attributes)
{
    const char *type = xml_attribute(attributes, "value-type"), *text;
    double number;
    if (!type)
        return NULL;
    if (name_is_among(type, "float percentage currency ") &&
        value_parse_number(xml_attribute(attributes, "value"), &number))
        return json_number(number);
    if ((text = xml_attribute(attributes, "date-value")))
        return read_date(text);
    if ((text = xml_attribute(attributes, "time-value")))
        return read_duration(text);
    if ((text = xml_attribute(attributes, "boolean-value")))
        return json_boolean(text_is(text, "true"));
    text = xml_attribute(attributes, "string-value");
    return text && *text ? json_text(text) : NULL;
}

static bool on_open(void *arg, const char *name, const char **attributes)
{
    struct ods *ods = arg;
    if (ods->cell_depth) {
        bool enters = prose_open(ods->prose, name, attributes);
        /* A shape that is anchored in a cell has paragraphs too. */
        if (enters && ods->cell_depth++ == 1 && !text_is(name, "p"))
            ods->prose->aside_depth++;
        return enters;
    }
    if (name_is_among(name, CELLS)) {
        const char *formula = xml_attribute(attributes, "formula");
        ods->cell_depth = 1;
        ods->column_count = repeats(attributes, "number-columns-repeated");
        ods->value = read_value(attributes);
        ods->formula = formula ? formula_from_odf(formula) : NULL;
        json_array_clear(ods->prose->paragraphs);
    } else if (text_is(name, "table-row")) {
        ods->column = 0;
        ods->row_count = repeats(attributes, "number-rows-repeated");
    } else if (text_is(name, "table")) {
        workbook_add_sheet(&ods->book, xml_attribute(attributes, "name"));
        ods->row = 0;
    } else {
        return !text_is(name, "dde-links") && prose_open(ods->prose, name, attributes);
    }
    return true;
}

static json_t *join_paragraphs(const json_t *paragraphs)
{
    AUTO_BUF struct buf text = {0};
    json_t *paragraph;
    EACH_ITEM (paragraph, paragraphs) {
        buf_add(&text, "\n", paragraph_at > 0);
        buf_add_text(&text, json_string_value(paragraph));
    }
    return json_array_size(paragraphs) ? json_text(buf_text(&text)) : json_null();
}

static void end_cell(struct ods *ods)
{
    AUTO_FREE char *formula = TAKE(ods->formula);
    json_auto_t *cell =
        cell_new(ods->value ? TAKE(ods->value) : join_paragraphs(ods->prose->paragraphs), formula);
    for (size_t i = 0; !json_is_null(cell) && i < ods->row_count * ods->column_count; i++)
        if (!workbook_put(&ods->book, ods->row + i / ods->column_count,
                          ods->column + i % ods->column_count, json_incref(cell)))
            break;
    ods->column += ods->column_count;
}

static void on_close(void *arg, const char *name)
{
    struct ods *ods = arg;
    if (ods->cell_depth == 1)
        end_cell(ods);
    else
        prose_close(ods->prose, name);
    if (ods->cell_depth == 2 && !text_is(name, "p"))
        ods->prose->aside_depth--;
    if (ods->cell_depth)
        ods->cell_depth--;
    else if (text_is(name, "table-row"))
        ods->row += ods->row_count;
}

static void on_text(void *arg, const char *text, size_t size)
{
    prose_text(((struct ods *)arg)->prose, text, size);
}

bool ods_read(const struct buf *content, json_t *sheets, struct prose *prose)
{
    struct ods ods = {.book = {.sheets = sheets, .err = prose->err}, .prose = prose};
    prose->is_of_cells = true;
    bool whole =
        xml_scan(content, &(struct xml_scan){on_open, on_close, on_text, &ods, ODF_CONTENT_ROOT},
                 prose->err);
    json_decref(ods.value);
    free(ods.formula);
    return whole;
}
