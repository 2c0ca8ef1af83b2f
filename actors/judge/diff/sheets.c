/* Compares spreadsheets, cell by cell. */
#include "actors/judge/diff/walk.h"
#include "actors/judge/read/sheet.h"
#include "actors/judge/value.h"

static size_t index_by_name(const json_t *sheets, const json_t *like)
{
    json_t *sheet;
    EACH_ITEM (sheet, sheets)
        if (json_equal(json_object_get(sheet, "name"), json_object_get(like, "name")))
            return sheet_at;
    return SIZE_MAX;
}

/* The index of the same sheet among the others: by its name, or else by its place if it was
 * renamed. */
static size_t find_partner(const json_t *own, size_t index, const json_t *others)
{
    size_t named = index_by_name(others, json_array_get(own, index));
    const json_t *placed = json_array_get(others, index);
    return named == SIZE_MAX && placed && index_by_name(own, placed) == SIZE_MAX ? index : named;
}

static json_t *filled(json_t *cell)
{
    return json_is_null(cell) ? NULL : cell;
}

static void diff_cells(struct walk *walk, const json_t *before, const json_t *after, size_t index)
{
    const json_t *old_rows = json_object_get(before, "rows"),
                 *rows = json_object_get(after, "rows");
    struct change change = {
        .unit = UNIT_CELL, .sheet = index, .name = json_get_text(after, "name", "")};
    struct step top = walk_to_key(walk, "rows");
    for (; change.row < MAX(json_array_size(old_rows), json_array_size(rows)); change.row++) {
        const json_t *old = json_array_get(old_rows, change.row);
        const json_t *new = json_array_get(rows, change.row);
        for (change.column = 0; change.column < MAX(json_array_size(old), json_array_size(new));
             change.column++) {
            change.before = filled(json_array_get(old, change.column));
            change.after = filled(json_array_get(new, change.column));
            if (cell_same(change.before, change.after))
                continue;
            struct step step = walk_to_index(walk, change.row, change.row);
            walk_to_index(walk, change.column, change.column);
            walk_note(walk, change);
            walk_back(walk, step);
        }
    }
    walk_back(walk, top);
}

static void note_name(struct walk *walk, const json_t *before, const json_t *after, size_t index)
{
    struct step step = walk_to_index(walk, index, index);
    if (before && after)
        walk_to_key(walk, "name");
    walk_note(walk, (struct change){.unit = UNIT_SHEET,
                                    .before = json_object_get(before, "name"),
                                    .after = json_object_get(after, "name"),
                                    .name = json_get_text(after ? after : before, "name", ""),
                                    .in_list = true,
                                    .sheet = index});
    walk_back(walk, step);
}

void diff_sheets(struct walk *walk, json_t *before, json_t *after)
{
    size_t furthest = 0;
    json_t *sheet;
    EACH_ITEM (sheet, after) {
        size_t partner = find_partner(after, sheet_at, before);
        const json_t *old = json_array_get(before, partner);
        if (!old ? before || sheet_at : index_by_name(before, sheet) == SIZE_MAX)
            note_name(walk, old, sheet, sheet_at);
        else if (old && partner < furthest)
            note_name(walk, json_array_get(before, MIN(sheet_at, furthest)), sheet, sheet_at);
        furthest = old ? MAX(furthest, partner) : furthest;
        struct step step = walk_to_index(walk, old ? partner : json_array_size(before), sheet_at);
        diff_cells(walk, old, sheet, sheet_at);
        walk_back(walk, step);
    }
    EACH_ITEM (sheet, before)
        if (find_partner(before, sheet_at, after) == SIZE_MAX)
            note_name(walk, sheet, NULL, sheet_at);
}
