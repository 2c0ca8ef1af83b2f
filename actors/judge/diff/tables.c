/* Compares databases. A row is told by its primary key, or else by all that it holds. */
#include "actors/judge/diff/noise.h"
#include "actors/judge/diff/walk.h"
#include "actors/judge/read/database.h"
#include "actors/judge/value.h"
#include "proto/text.h"

#define NO_PARTNER SIZE_MAX
#define LIMIT_LIKENED_ROWS 1000000 /* pairs of them */

static char *key_of(const json_t *table, const json_t *row, size_t occurrence)
{
    json_auto_t *key = JSON_ARRAY(json_integer((json_int_t)occurrence));
    json_t *column;
    EACH_ITEM (column, json_object_get(table, "primary_key"))
        json_array_append(key, table_value(table, row, json_string_value(column)));
    if (json_array_size(key) == 1)
        json_array_append(key, (json_t *)row);
    return value_key(key);
}

/* The index of each row, by its key and by how many earlier rows have that key too. */
static json_t *index_rows(const json_t *table)
{
    json_auto_t *seen = json_object();
    json_t *index = json_object(), *row;
    EACH_ITEM (row, json_object_get(table, "rows")) {
        AUTO_FREE char *first = key_of(table, row, 0);
        size_t occurrence = (size_t)tally_add(seen, first, 1) - 1;
        AUTO_FREE char *key = occurrence ? key_of(table, row, occurrence) : TAKE(first);
        tally_add(index, key, (int64_t)row_at);
    }
    return index;
}

/* For each column, its index before: by its name, or by its place if none came or went. The caller
 * frees them. */
static size_t *trace_columns(const json_t *before, const json_t *after)
{
    const json_t *old = json_object_get(before, "columns");
    size_t count = json_array_size(json_object_get(after, "columns"));
    size_t *origins = xalloc(count * sizeof(*origins));
    json_t *name;
    for (size_t i = 0; i < count; i++) {
        origins[i] = json_array_size(old) == count ? i : NO_PARTNER;
        EACH_ITEM (name, old)
            if (text_is(json_string_value(name), table_column(after, i)))
                origins[i] = name_at;
    }
    return origins;
}

/* For rows that no lasting key tells apart. */
static bool are_alike(const json_t *table, const size_t *origins, const json_t *old,
                      const json_t *row)
{
    size_t same = 0, compared = 0;
    for (size_t i = 0; table_column(table, i); i++) {
        const json_t *value = json_array_get(old, origins[i]);
        if (!value || noise_is_generated(table_column(table, i), value))
            continue;
        if (table_is_key(table, table_column(table, i)))
            return false;
        same += value_same(value, json_array_get(row, i));
        compared++;
    }
    return 2 * same >= compared;
}

/* Sets the partner of each row of `after`, and marks the rows of `before` that have one. */
static void pair_rows(const json_t *before, const json_t *after, const size_t *origins,
                      size_t *partners, bool *taken)
{
    json_auto_t *old_index = index_rows(before), *new_index = index_rows(after);
    const json_t *old_rows = json_object_get(before, "rows"),
                 *rows = json_object_get(after, "rows");
    const char *key;
    json_t *place, *row, *old;
    json_object_foreach (new_index, key, place) {
        size_t partner = (size_t)json_get_int(old_index, key, -1);
        partners[json_integer_value(place)] = partner;
        if (partner != NO_PARTNER)
            taken[partner] = true;
    }
    size_t tried = 0;
    EACH_ITEM (row, rows)
        EACH_ITEM (old, partners[row_at] == NO_PARTNER ? old_rows : NULL) {
            if (++tried > LIMIT_LIKENED_ROWS)
                return;
            if (!taken[old_at] && are_alike(after, origins, old, row)) {
                partners[row_at] = old_at;
                taken[old_at] = true;
            }
        }
}

static void diff_row(struct walk *walk, const size_t *origins, struct change change)
{
    if (!change.before_row || !change.after_row) {
        change.unit = UNIT_ROW;
        change.in_list = true;
        change.before = change.before_row;
        change.after = change.after_row;
        walk_note(walk, change);
        return;
    }
    change.unit = UNIT_FIELD;
    for (const char *column; (column = table_column(change.table, change.column));
         change.column++) {
        change.before = json_array_get(change.before_row, origins[change.column]);
        change.after = json_array_get(change.after_row, change.column);
        if (!change.before || value_same(change.before, change.after))
            continue;
        change.is_upkeep = noise_is_bookkeeping(column, change.before) &&
                           noise_is_bookkeeping(column, change.after);
        struct step step = walk_to_index(walk, origins[change.column], change.column);
        walk_note(walk, change);
        walk_back(walk, step);
    }
}

static void diff_rows(struct walk *walk, json_t *before, json_t *after, const char *name)
{
    const json_t *old_rows = json_object_get(before, "rows"),
                 *rows = json_object_get(after, "rows");
    AUTO_FREE size_t *partners = xalloc(json_array_size(rows) * sizeof(*partners));
    AUTO_FREE bool *taken = xalloc(json_array_size(old_rows));
    AUTO_FREE size_t *origins = trace_columns(before, after);
    pair_rows(before, after, origins, partners, taken);
    walk_to_key(walk, "rows");
    json_t *row;
    EACH_ITEM (row, rows) {
        json_t *old = json_array_get(old_rows, partners[row_at]);
        struct step step =
            walk_to_index(walk, old ? partners[row_at] : json_array_size(old_rows), row_at);
        diff_row(
            walk, origins,
            (struct change){.name = name, .table = after, .before_row = old, .after_row = row});
        walk_back(walk, step);
    }
    EACH_ITEM (row, old_rows) {
        struct step step = walk_to_index(walk, row_at, json_array_size(rows));
        if (!taken[row_at])
            diff_row(walk, origins,
                     (struct change){.name = name, .table = before, .before_row = row});
        walk_back(walk, step);
    }
}

static void diff_table(struct walk *walk, json_t *before, json_t *after, const char *name)
{
    if (value_same(before, after) || json_get_bool(after ? after : before, "derived"))
        return;
    struct step step = walk_to_key(walk, name);
    json_t *old_columns = json_object_get(before, "columns");
    json_t *columns = json_object_get(after, "columns");
    if (!columns || !value_same(old_columns, columns))
        walk_note(walk, (struct change){.unit = UNIT_TABLE,
                                        .name = name,
                                        .before = before ? json_or_null(old_columns) : NULL,
                                        .after = after ? json_or_null(columns) : NULL});
    if (columns && (!before || old_columns))
        diff_rows(walk, before, after, name);
    walk_back(walk, step);
}

void diff_tables(struct walk *walk, json_t *before, json_t *after)
{
    const char *name;
    json_t *table;
    json_object_foreach (after, name, table)
        diff_table(walk, json_object_get(before, name), table, name);
    json_object_foreach (before, name, table)
        if (!json_object_get(after, name))
            diff_table(walk, table, NULL, name);
}
