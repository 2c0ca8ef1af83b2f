/* cell_equals. */
#include "actors/judge/check/content.h"
#include "actors/judge/read/formula.h"
#include "actors/judge/read/sheet.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"

/* A string that is expected also stands for the number or truth that typing it would give. */
static bool is_expected(const json_t *found, const json_t *wanted, double tolerance)
{
    const char *text = json_plain_text(wanted);
    if (value_same(found, wanted))
        return true;
    json_auto_t *typed = text ? cell_from_text(text, false) : json_incref((json_t *)wanted);
    if (json_is_number(found) && json_is_number(typed))
        return value_is_near(json_number_value(found), json_number_value(typed), tolerance);
    return value_same(found, typed);
}

static struct verdict check_cell(const json_t *check, const json_t *cell, const json_t *wanted,
                                 const char *name)
{
    const json_t *value = cell_value(cell);
    const char *formula = cell_formula(cell);
    bool passes = json_object_get(check, "formula")
                      ? formula && formula_same(formula, json_string_value(wanted))
                      : is_expected(value, wanted, json_get_number(check, "tolerance", 0));
    /* Some programs save a formula without working it out. */
    if (formula && json_is_null(value) && !json_object_get(check, "formula"))
        return FAILED("%s has the formula %s with no value, and should be %s", name, formula,
                      SHOWN(wanted));
    return DECIDED(passes, "%s is %s%s%s%s%s%s", name, json_is_string(value) ? "the text " : "",
                   json_is_null(value) ? "empty" : SHOWN(value), formula ? ", by " : "",
                   formula ? formula : "", passes ? "" : ", and should be ",
                   passes ? "" : SHOWN(wanted));
}

struct verdict check_cells(const json_t *check, struct document *document)
{
    const char *address = json_get_text(check, "cell", "");
    const json_t *sheets = json_object_get(document->meaning, "sheets");
    const json_t *sheet = sheet_named(sheets, json_get_text(check, "sheet", NULL));
    const json_t *wanted =
        json_object_get(check, json_object_get(check, "formula") ? "formula" : "value");
    struct cell_range range;
    if (!sheet || !task_parse_range(address, &range)) {
        json_auto_t *names = json_array();
        json_t *other;
        EACH_ITEM (other, sheets)
            json_array_append(names, json_object_get(other, "name"));
        return FAILED("there is no sheet \"%s\" among %s", json_get_text(check, "sheet", ""),
                      SHOWN(names));
    }
    if (!json_is_array(wanted))
        return check_cell(check, sheet_cell(sheet, range.top, range.left), wanted, address);
    for (size_t row = range.top; row <= range.bottom; row++)
        for (size_t column = range.left; column <= range.right; column++) {
            const json_t *cell = sheet_cell(sheet, row, column);
            const json_t *own =
                json_array_get(json_array_get(wanted, row - range.top), column - range.left);
            if (!json_object_get(check, "formula") && value_same(cell, own))
                continue; /* spares a large range the wording of each cell */
            struct verdict verdict = check_cell(check, cell, own, cell_name(row, column).text);
            if (verdict.outcome != OUTCOME_PASSED)
                return verdict;
        }
    return DECIDED(true, "each cell of %s is as expected", address);
}
