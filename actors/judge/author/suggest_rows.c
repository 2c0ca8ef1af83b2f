/* Checks of a database's rows. */
#include "actors/judge/author/suggest.h"
#include "actors/judge/check/content.h"
#include "actors/judge/read/database.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"

/* A new row's number depends on what was added and deleted before it. */
static bool is_row_number(const struct change *change, size_t column)
{
    return json_array_size(json_object_get(change->table, "primary_key")) == 1 &&
           table_is_key(change->table, table_column(change->table, column)) &&
           json_is_integer(json_array_get(change->after_row, column));
}

/* An old row is told by its key, and a new one by all else. */
static json_t *describe_row(struct suggestion *suggestion, const struct change *change)
{
    const json_t *row = change->after_row ? change->after_row : change->before_row;
    bool has_key = json_array_size(json_object_get(change->table, "primary_key")) > 0;
    int row_path_size = (int)(change->unit == UNIT_FIELD
                                  ? (size_t)(strrchr(change->after_path, '/') - change->after_path)
                                  : strlen(change->after_path));
    json_t *where = json_object(), *value;
    EACH_ITEM (value, row) {
        const char *column = table_column(change->table, value_at);
        AUTO_FREE char *path = xformat("%.*s/%zu", row_path_size, change->after_path, value_at);
        bool is_new =
            change->after_row && !value_same(value, json_array_get(change->before_row, value_at));
        if (is_new && (edit_is_noise(suggestion->edit, path, column, value) ||
                       is_row_number(change, value_at)))
            words_add(&suggestion->noisy_paths, path);
        else if ((is_new || !has_key || table_is_key(change->table, column)) &&
                 !task_is_timestamp(json_plain_text(value)))
            json_object_set(where, column, value);
    }
    return where;
}

static void suggest_counts(struct suggestion *suggestion)
{
    const char *name;
    json_t *table;
    json_object_foreach (json_object_get(suggestion->edit->end->view, "tables"), name, table) {
        json_auto_t *members = JSON_OBJECT({"table", json_text(name)});
        size_t count = check_count_rows(members, table);
        if (!json_get_bool(table, "derived") &&
            count != check_count_rows(members, check_table(members, suggestion->before)))
            suggest_check(
                suggestion, "row_count",
                json_incref(JSON_PUT(members, {"equals", json_integer((json_int_t)count)})));
    }
}

void suggest_rows(struct suggestion *suggestion)
{
    EACH_CHANGE (change, suggestion->changes)
        if ((change->unit == UNIT_ROW || change->unit == UNIT_FIELD) &&
            !edit_made_noise(suggestion->edit, change)) {
            json_auto_t *where = describe_row(suggestion, change);
            if (!suggestion->is_cut)
                SUGGEST(suggestion, change->after_row ? "row_present" : "row_absent",
                        {"table", json_text(change->name)}, {"where", json_incref(where)});
        }
    suggest_counts(suggestion);
}
