#include "actors/judge/author/summary.h"

#include "actors/judge/author/locate.h"
#include "actors/judge/diff/noise.h"
#include "actors/judge/read/database.h"
#include "actors/judge/read/sheet.h"
#include "actors/judge/value.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_LISTED_CHANGES 100
#define LIMIT_LISTED_VALUES 20
#define LIMIT_VALUE_BYTES 600
#define LIMIT_FILE_VALUES_BYTES (8 * KIB)

static const char *const kind_names[] = {
    [CHANGE_ADDED] = "added", [CHANGE_REMOVED] = "removed", [CHANGE_REPLACED] = "changed"};

static json_t *shorten(json_t *value)
{
    if (!value)
        return json_null();
    AUTO_FREE char *text =
        json_is_string(value) ? xstrdup(json_string_value(value)) : json_show(value);
    size_t kept = utf8_prefix(text, strlen(text), LIMIT_VALUE_BYTES);
    return text[kept] ? json_format("%.*s...", (int)kept, text) : json_incref(value);
}

static json_t *name_row(const struct change *change)
{
    json_t *row = change->after_row ? change->after_row : change->before_row, *column;
    json_auto_t *key = json_array();
    EACH_ITEM (column, json_object_get(change->table, "primary_key"))
        json_array_append(key, table_value(change->table, row, json_string_value(column)));
    return json_format("%s:%s", change->name, SHOWN(json_array_size(key) ? key : row));
}

static json_t *name_change(const struct edit *edit, const struct change *change)
{
    const char *path = change->after ? change->after_path : change->before_path;
    if (change->unit == UNIT_CELL)
        return json_format("%s%s%s", change->name, *change->name ? "!" : "",
                           cell_name(change->row, change->column).text);
    if (change->unit == UNIT_ROW || change->unit == UNIT_FIELD)
        return name_row(change);
    if (document_is(edit->end, "keyfile") && text_starts(path, "/groups/"))
        return json_text(path + strlen("/groups/"));
    return json_text(path);
}

static void list(json_t *summary, enum change_kind kind, json_t *item)
{
    json_auto_t *owned = item;
    json_t *items = json_object_get(summary, kind_names[kind]);
    AUTO_FREE char *counter = xformat("%s_count", kind_names[kind]);
    if (tally_add(summary, counter, 1) <= LIMIT_LISTED_CHANGES)
        json_array_append(items, owned);
    else
        JSON_PUT(summary, {"complete", json_false()});
}

static const char *name_kind(const struct edit *edit)
{
    static const char *const by_shape[] = {
        [SHAPE_ABSENT] = "content",        [SHAPE_BYTES] = "content",  [SHAPE_LINES] = "lines",
        [SHAPE_PARAGRAPHS] = "paragraphs", [SHAPE_SHEETS] = "cells",   [SHAPE_TABLES] = "rows",
        [SHAPE_TREE] = "values",           [SHAPE_ARCHIVE] = "values", [SHAPE_PICTURE] = "content"};
    if (edit->seed->error || edit->end->error)
        return "unreadable";
    const struct change *first = edit->changes.count ? edit->changes.items : NULL;
    if (first && first->unit == UNIT_FILE && first->kind != CHANGE_REPLACED)
        return first->after ? "created" : "deleted";
    if (first && first->unit == UNIT_FILE && first->name)
        return "format";
    return document_is(edit->end, "keyfile") ? "keys" : by_shape[edit->shape];
}

static json_t *summarise_changes(const struct edit *edit)
{
    json_t *summary = JSON_OBJECT({"kind", json_string(name_kind(edit))});
    if (name_is_among(name_kind(edit), "created deleted unreadable format content "))
        return summary;
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
        AUTO_FREE char *counter = xformat("%s_count", kind_names[i]);
        JSON_PUT(summary, {kind_names[i], json_array()}, {counter, json_integer(0)});
    }
    JSON_PUT(summary, {"complete", json_true()});
    const json_t *listed_row = NULL;
    EACH_CHANGE (change, &edit->changes) {
        bool is_text = change->unit >= UNIT_LINE && change->unit <= UNIT_OBJECT;
        if (is_text && change->before)
            list(summary, CHANGE_REMOVED, shorten(change->before));
        if (is_text && change->after)
            list(summary, CHANGE_ADDED, shorten(change->after));
        if (!is_text && (change->unit != UNIT_FIELD || change->after_row != listed_row))
            list(summary, change->kind, name_change(edit, change));
        listed_row = change->after_row;
    }
    return summary;
}

static json_t *describe_value(const struct edit *edit, const struct change *change)
{
    struct site before = {document_content(edit->seed, edit->shape), change->before_path};
    struct site after = {document_content(edit->end, edit->shape), change->after_path};
    bool by_position = false;
    AUTO_FREE char *pointer =
        locate(edit, change->after ? after : before, change->after ? before : after,
               change->kind != CHANGE_REPLACED, &by_position);
    const char *note = noise_is_of_time(change->name, change->after) ? "timestamp"
                       : change->is_upkeep                           ? "upkeep"
                       : edit_made_noise(edit, change)               ? "volatile"
                       : by_position                                 ? "by_position"
                                                                     : NULL;
    return JSON_OBJECT({"pointer", json_text(pointer)},
                       {"kind", json_string(kind_names[change->kind])},
                       {"before", shorten(change->before)}, {"after", shorten(change->after)},
                       {"note", note ? json_string(note) : NULL});
}

json_t *summarise_edit(const struct edit *edit, const char *role, size_t *bytes_left)
{
    json_t *values = json_array();
    size_t bytes = 0;
    bool is_cut = false;
    EACH_CHANGE (change, &edit->changes) {
        if (change->unit != UNIT_VALUE || is_cut)
            continue;
        json_auto_t *value = describe_value(edit, change);
        AUTO_FREE char *text = json_show(value);
        is_cut = json_array_size(values) == LIMIT_LISTED_VALUES ||
                 bytes + strlen(text) > MIN(*bytes_left, LIMIT_FILE_VALUES_BYTES);
        if (!is_cut) {
            bytes += strlen(text);
            json_array_append(values, value);
        }
    }
    *bytes_left -= bytes;
    return JSON_OBJECT({"file", json_text(edit->file)}, {"role", json_text(role)},
                       {"change", summarise_changes(edit)}, {"values", values},
                       {"values_cut", json_boolean(is_cut)});
}
