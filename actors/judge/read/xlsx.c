#include "actors/judge/read/xlsx.h"

#include <bsd/string.h>
#include <ctype.h>

#include "actors/judge/read/formula.h"
#include "actors/judge/read/package.h"
#include "actors/judge/read/sheet.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define DAYS_BEFORE_1904 1462
#define FALSE_LEAP_DAY 60 /* Excel counts a 29 February 1900 */

enum notation {
    NOTATION_NUMBER,
    NOTATION_DATE,
    NOTATION_DURATION,
};

struct xlsx {
    struct workbook book;
    struct words names, link_ids; /* of the sheets */
    bool counts_from_1904, has_false_leap_day;
    json_t *strings, *notations_by_id, *shared_formulas;
    struct buf notations; /* a byte for each style */

    size_t row, column, next_row;
    char type[16];
    long style, shared_index;
    struct buf value, formula, *filling;
};

static bool open_workbook(void *arg, const char *name, const char **attributes)
{
    struct xlsx *xlsx = arg;
    const char *title = xml_attribute(attributes, "name"), *id = package_link_id(attributes);
    const char *system = xml_attribute(attributes, "date1904");
    if (text_is(name, "sheet") && title && id) {
        words_add(&xlsx->names, title);
        words_add(&xlsx->link_ids, id);
    }
    if (text_is(name, "workbookPr") && system)
        xlsx->counts_from_1904 = name_is_among(system, "1 true ");
    if (text_is(xml_attribute(attributes, "appName"), "Calc"))
        xlsx->has_false_leap_day = false;
    return true;
}

static enum notation notation_of_code(const char *code)
{
    bool has_time = false, has_month = false;
    for (; *code; code++) {
        int letter = tolower((unsigned char)*code);
        if (letter == 'y' || letter == 'd')
            return NOTATION_DATE;
        has_time |= letter == 'h' || letter == 's';
        has_month |= letter == 'm';
        const char *end = NULL; /* brackets hold a colour or the like, but for such as "[hh]" */
        if (letter == '"' || (letter == '[' && code[1 + strspn(code + 1, "hHmMsS")] != ']'))
            end = strchr(code + 1, letter == '"' ? '"' : ']');
        else if (strchr("\\_*", letter) && code[1])
            end = code + 1;
        code = end ? end : code;
    }
    return has_time ? NOTATION_DURATION : has_month ? NOTATION_DATE : NOTATION_NUMBER;
}

static enum notation built_in_notation(long id)
{
    if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47))
        return NOTATION_DURATION;
    return id >= 14 && id <= 22 ? NOTATION_DATE : NOTATION_NUMBER;
}

static bool open_styles(void *arg, const char *name, const char **attributes)
{
    struct xlsx *xlsx = arg;
    const char *id = xml_attribute(attributes, "numFmtId");
    const char *code = xml_attribute(attributes, "formatCode");
    if (text_is(name, "numFmt") && id && code)
        json_object_set_new(xlsx->notations_by_id, id, json_integer(notation_of_code(code)));
    if (text_is(name, "xf")) {
        char notation =
            (char)json_get_int(xlsx->notations_by_id, id ? id : "0",
                               built_in_notation(xml_integer(attributes, "numFmtId", 0)));
        buf_add(&xlsx->notations, &notation, 1);
    }
    return !name_is_among(name, "cellStyleXfs dxfs ");
}

/* Undoes the "_x000D_" by which a string holds what XML cannot. */
static json_t *unescape(const char *text)
{
    AUTO_BUF struct buf plain = {0};
    for (const char *mark; (mark = strstr(text, "_x"));) {
        bool is_escape = strspn(mark + 2, "0123456789abcdefABCDEF") == 4 && mark[6] == '_';
        uint32_t code = is_escape ? (uint32_t)strtoul(mark + 2, NULL, 16) : 0;
        buf_add(&plain, text, (size_t)(mark - text) + (code ? 0 : 2));
        if (code && code != '\r')
            utf8_encode(&plain, code);
        text = mark + (code ? 7 : 2);
    }
    buf_add_text(&plain, text);
    return json_bytes(plain.data, plain.size);
}

static json_t *number_in_style(const struct xlsx *xlsx, double number)
{
    int notation = (size_t)xlsx->style < xlsx->notations.size
                       ? (unsigned char)xlsx->notations.data[xlsx->style]
                       : NOTATION_NUMBER;
    if (notation == NOTATION_NUMBER)
        return json_number(number);
    if (notation == NOTATION_DATE && xlsx->counts_from_1904)
        number += DAYS_BEFORE_1904;
    else if (notation == NOTATION_DATE && xlsx->has_false_leap_day && number < FALSE_LEAP_DAY)
        number++;
    return cell_from_days(number, notation == NOTATION_DURATION);
}

/* NULL if the value does not fit its type. */
static json_t *read_value(const struct xlsx *xlsx)
{
    const char *text = buf_text(&xlsx->value);
    double number;
    if (!*text && !text_is(xlsx->type, "str"))
        return json_null();
    if (text_is(xlsx->type, "n"))
        return value_parse_number(text, &number) ? number_in_style(xlsx, number) : NULL;
    if (text_is(xlsx->type, "s"))
        return value_parse_number(text, &number)
                   ? json_incref(json_array_get(xlsx->strings, strtoul(text, NULL, 10)))
                   : NULL;
    if (text_is(xlsx->type, "b"))
        return json_boolean(name_is_among(text, "1 true "));
    if (text_is(xlsx->type, "d") && text_ends(text, "T00:00:00"))
        return json_bytes(text, strcspn(text, "T"));
    return unescape(text);
}

/* Only the first cell of those that share a formula spells it out. */
static char *read_formula(struct xlsx *xlsx)
{
    char *formula = xlsx->formula.size ? xformat("=%s", xlsx->formula.data) : NULL;
    if (xlsx->shared_index < 0)
        return formula;
    AUTO_FREE char *key = xformat("%ld", xlsx->shared_index);
    if (formula) {
        JSON_PUT(xlsx->shared_formulas,
                 {key, JSON_OBJECT({"text", json_text(formula)},
                                   {"row", json_integer((json_int_t)xlsx->row)},
                                   {"column", json_integer((json_int_t)xlsx->column)})});
        return formula;
    }
    const json_t *first = json_object_get(xlsx->shared_formulas, key);
    return formula_shift(json_get_text(first, "text", "=#REF!"),
                         (long)xlsx->row - json_get_int(first, "row", 0),
                         (long)xlsx->column - json_get_int(first, "column", 0));
}

static void begin_cell(struct xlsx *xlsx, const char **attributes)
{
    const char *address = xml_attribute(attributes, "r"), *type = xml_attribute(attributes, "t");
    struct cell_range range;
    if (address && task_parse_range(address, &range)) {
        xlsx->row = range.top;
        xlsx->column = range.left;
    } else if (address) {
        error_fill(xlsx->book.err, ERROR_FAILED, "it has a cell outside any sheet");
    }
    strlcpy(xlsx->type, type ? type : "n", sizeof(xlsx->type));
    xlsx->style = xml_integer(attributes, "s", 0);
    xlsx->shared_index = -1;
    buf_truncate(&xlsx->value, 0);
    buf_truncate(&xlsx->formula, 0);
}

static void end_cell(struct xlsx *xlsx)
{
    AUTO_FREE char *formula = read_formula(xlsx);
    json_t *value = read_value(xlsx);
    if (value)
        workbook_put(&xlsx->book, xlsx->row, xlsx->column, cell_new(value, formula));
    else
        error_fill(xlsx->book.err, ERROR_FAILED, "its cell %s is broken",
                   cell_name(xlsx->row, xlsx->column).text);
    xlsx->column++;
}

/* These three serve both a sheet and the shared strings. */
static bool on_open(void *arg, const char *name, const char **attributes)
{
    struct xlsx *xlsx = arg;
    if (text_is(name, "c")) {
        begin_cell(xlsx, attributes);
    } else if (text_is(name, "v") || text_is(name, "t")) {
        xlsx->filling = &xlsx->value;
    } else if (text_is(name, "f")) {
        xlsx->filling = &xlsx->formula;
        if (text_is(xml_attribute(attributes, "t"), "shared"))
            xlsx->shared_index = xml_integer(attributes, "si", -1);
    } else if (text_is(name, "row")) {
        xlsx->row = (size_t)xml_integer(attributes, "r", (long)xlsx->next_row + 1) - 1;
        xlsx->next_row = MIN(xlsx->row, LIMIT_SHEET_ROWS) + 1;
        xlsx->column = 0;
    } else if (text_is(name, "si") || text_is(name, "is")) {
        buf_truncate(&xlsx->value, 0);
    } else {
        return !name_is_among(name, "rPh extLst ");
    }
    return true;
}

static void on_close(void *arg, const char *name)
{
    struct xlsx *xlsx = arg;
    xlsx->filling = NULL;
    if (text_is(name, "c"))
        end_cell(xlsx);
    else if (text_is(name, "si"))
        json_array_append_new(xlsx->strings, unescape(buf_text(&xlsx->value)));
}

static void on_text(void *arg, const char *text, size_t size)
{
    struct xlsx *xlsx = arg;
    if (xlsx->filling)
        buf_add(xlsx->filling, text, size);
}

static bool read_parts(struct xlsx *xlsx, const struct zip *zip, const char *part,
                       struct error *err)
{
    const struct xml_scan cells = {on_open, on_close, on_text, xlsx,
                                   "sst worksheet chartsheet dialogsheet macrosheet "};
    json_auto_t *links = package_links(zip, part, err);
    const struct buf *styles = zip_find(zip, json_get_text(links, "/styles", "xl/styles.xml"));
    const struct buf *strings =
        zip_find(zip, json_get_text(links, "/sharedStrings", "xl/sharedStrings.xml"));
    if (!links ||
        !xml_scan(zip_find(zip, part),
                  &(struct xml_scan){open_workbook, .arg = xlsx, .roots = "workbook "}, err) ||
        (styles && !xml_scan(styles, &(struct xml_scan){open_styles, .arg = xlsx}, err)) ||
        (strings && !xml_scan(strings, &cells, err)))
        return false;
    for (size_t i = 0; i < xlsx->names.count; i++) {
        workbook_add_sheet(&xlsx->book, xlsx->names.items[i]);
        xlsx->next_row = 0;
        json_object_clear(xlsx->shared_formulas);
        if (!xml_scan(zip_find(zip, json_get_text(links, xlsx->link_ids.items[i], NULL)), &cells,
                      err))
            return false;
    }
    return true;
}

bool xlsx_read(const struct zip *zip, const char *part, json_t *sheets, struct error *err)
{
    json_auto_t *strings = json_array(), *notations = json_object(), *formulas = json_object();
    struct xlsx xlsx = {.book = {.sheets = sheets, .err = err},
                        .has_false_leap_day = true,
                        .strings = strings,
                        .notations_by_id = notations,
                        .shared_formulas = formulas};
    bool whole = read_parts(&xlsx, zip, part, err);
    words_free(&xlsx.names);
    words_free(&xlsx.link_ids);
    buf_free(&xlsx.notations);
    buf_free(&xlsx.value);
    buf_free(&xlsx.formula);
    return whole;
}
