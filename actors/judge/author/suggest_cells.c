/* Checks of cells: one by one where they are few, and else a range for each sheet. */
#include "actors/judge/author/suggest.h"
#include "actors/judge/read/sheet.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"

#define LIMIT_RANGE_CELLS 50000

static bool is_steady_cell(const struct suggestion *suggestion, const struct change *change)
{
    return change->unit == UNIT_CELL && !edit_made_noise(suggestion->edit, change);
}

static bool has_steady_value(const json_t *cell)
{
    const char *formula = cell_formula(cell);
    return !formula || (!json_is_null(cell_value(cell)) && !strcasestr(formula, "NOW(") &&
                        !strcasestr(formula, "TODAY(") && !strcasestr(formula, "RAND"));
}

static void suggest_content(struct suggestion *suggestion, const char *sheet, const char *address,
                            const char *member, json_t *content)
{
    SUGGEST(suggestion, "cell_equals", {"sheet", *sheet ? json_text(sheet) : NULL},
            {"cell", json_text(address)}, {member, content});
}

static void suggest_cell(struct suggestion *suggestion, const struct change *change)
{
    struct cell_name address = cell_name(change->row, change->column);
    if (cell_formula(change->after))
        suggest_content(suggestion, change->name, address.text, "formula",
                        json_text(cell_formula(change->after)));
    if (has_steady_value(change->after))
        suggest_content(suggestion, change->name, address.text, "value",
                        json_or_null(json_incref(cell_value(change->after))));
}

/* NULL if some cell of the range has none. */
static json_t *read_range(const json_t *sheet, struct cell_range range, bool of_formulas)
{
    json_auto_t *rows = json_array();
    for (size_t row = range.top; row <= range.bottom; row++) {
        json_t *cells = json_array();
        json_array_append_new(rows, cells);
        for (size_t column = range.left; column <= range.right; column++) {
            const json_t *cell = sheet_cell(sheet, row, column);
            if (of_formulas ? !cell_formula(cell) : !has_steady_value(cell))
                return NULL;
            json_array_append(cells,
                              of_formulas ? json_object_get(cell, "formula") : cell_value(cell));
        }
    }
    return json_incref(rows);
}

static void suggest_range(struct suggestion *suggestion, const json_t *sheet, size_t index)
{
    struct cell_range range = {UINT32_MAX, UINT32_MAX, 0, 0};
    EACH_CHANGE (change, suggestion->changes)
        if (is_steady_cell(suggestion, change) && change->sheet == index)
            range = (struct cell_range){(uint32_t)MIN(range.top, change->row),
                                        (uint32_t)MIN(range.left, change->column),
                                        (uint32_t)MAX(range.bottom, change->row),
                                        (uint32_t)MAX(range.right, change->column)};
    if (range.top > range.bottom ||
        (uint64_t)(range.bottom - range.top + 1) * (range.right - range.left + 1) >
            LIMIT_RANGE_CELLS)
        return;
    AUTO_FREE char *address = xformat("%s:%s", cell_name(range.top, range.left).text,
                                      cell_name(range.bottom, range.right).text);
    for (int of_formulas = 1; of_formulas >= 0; of_formulas--) {
        json_t *rows = read_range(sheet, range, of_formulas);
        if (rows)
            suggest_content(suggestion, json_get_text(sheet, "name", ""), address,
                            of_formulas ? "formula" : "value", rows);
    }
}

void suggest_cells(struct suggestion *suggestion)
{
    size_t needed = json_array_size(suggestion->checks), had = needed;
    EACH_CHANGE (change, suggestion->changes)
        if (is_steady_cell(suggestion, change))
            needed += cell_formula(change->after) ? 2 : 1;
    json_t *sheet;
    if (needed > suggestion->room)
        EACH_ITEM (sheet, json_object_get(suggestion->edit->end->meaning, "sheets"))
            suggest_range(suggestion, sheet, sheet_at);
    if (json_array_size(suggestion->checks) == had)
        EACH_CHANGE (change, suggestion->changes)
            if (!suggestion->is_cut && is_steady_cell(suggestion, change))
                suggest_cell(suggestion, change);
}
