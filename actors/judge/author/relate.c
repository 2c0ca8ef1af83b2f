#include "actors/judge/author/relate.h"

#include "actors/judge/author/suggest.h"
#include "actors/judge/check/speech.h"
#include "actors/judge/diff/noise.h"
#include "actors/judge/pointer.h"
#include "actors/judge/read/database.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define LIMIT_LISTED_DIFFERENCES 20
#define DEEPEST_MEND 4

static const char *find_piece(const struct edit *edit, const char *text)
{
    const char *noisy;
    json_t *piece;
    json_object_foreach (edit->steady_pieces, noisy, piece)
        if (strstr(text, json_string_value(piece)))
            return json_string_value(piece);
    return NULL;
}

/* A shallow copy of a document, in which each noisy line or paragraph is only its steady piece. */
struct steady {
    struct document document;
    json_t *content;
};

static void steady_free(struct steady *steady)
{
    json_decref(steady->content);
}

static struct steady make_steady(const struct edit *edit, struct document *document)
{
    struct steady steady = {*document};
    const json_t *own = diff_texts(document, edit->shape);
    if (!own || !json_object_size(edit->steady_pieces))
        return steady;
    json_auto_t *known = tally_of(diff_texts(edit->end, edit->shape));
    json_object_update_new(known, tally_of(diff_texts(edit->seed, edit->shape)));
    json_t *texts = json_array(), *text;
    EACH_ITEM (text, own) {
        const char *key = json_string_value(text);
        const char *piece = json_get_text(
            edit->steady_pieces, key, json_object_get(known, key) ? NULL : find_piece(edit, key));
        json_array_append_new(texts, piece ? json_format("%s...", piece) : json_incref(text));
    }
    bool has_lines = edit->shape == SHAPE_LINES;
    steady.content = JSON_PUT(json_copy(document_content(document, edit->shape)),
                              {has_lines ? "lines" : "paragraphs", texts});
    *(has_lines ? &steady.document.view : &steady.document.meaning) = steady.content;
    return steady;
}

static bool was_seeded(const struct edit *edit, const struct change *change)
{
    return value_same(pointer_get(document_content(edit->seed, edit->shape), change->before_path),
                      change->before);
}

/* For a change from the end to the other outcome. */
static bool is_noise(const struct edit *edit, const struct change *change)
{
    const char *name =
        change->unit == UNIT_FIELD ? table_column(change->table, change->column) : change->name;
    if (change->is_upkeep || !change->before)
        return change->is_upkeep || json_object_get(edit->noisy_gaps, change->before_path);
    if (change->unit == UNIT_PICTURE && change->after &&
        (json_get_int(change->before, "width", 0) != json_get_int(change->after, "width", 0) ||
         json_get_int(change->before, "height", 0) != json_get_int(change->after, "height", 0)))
        return false;
    if (change->unit == UNIT_FILE && !change->after && edit->twin)
        return edit->twin->shape == SHAPE_ABSENT;
    if (edit_is_noise(edit, change->before_path, "", NULL))
        return true;
    return change->after && edit_is_noise(edit, change->before_path, name, change->before) &&
           edit_is_noise(edit, change->before_path, name, change->after) &&
           !was_seeded(edit, change);
}

static bool is_balanced(json_t *tally)
{
    const char *key;
    json_t *count;
    json_object_foreach (tally, key, count)
        if (json_integer_value(count))
            return false;
    return true;
}

static bool has_moved_texts(const struct edit *edit, struct document *end, struct document *other,
                            const struct changes *changes)
{
    json_auto_t *growth = json_object();
    EACH_CHANGE (change, changes) {
        if (change->unit != UNIT_LINE && change->unit != UNIT_PARAGRAPH)
            return false;
        if (change->before)
            tally_add(growth, json_string_value(change->before), -1);
        if (change->after)
            tally_add(growth, json_string_value(change->after), 1);
    }
    json_object_del(growth, ""); /* a blank line that comes to stand last is no longer seen */
    AUTO_SPEECH struct speech speech;
    AUTO_CHANGES struct changes rest = {0};
    speech_gather(&speech, edit->order->checks, edit->file, edit->seed, end);
    diff_documents(end, other, &speech.options, &rest);
    return is_balanced(growth) && !rest.count;
}

static bool is_checked_row(const struct edit *edit, const struct change *change, const json_t *row)
{
    json_t *check;
    EACH_ITEM (check, edit->order->checks)
        if (text_is(task_check_file(check), edit->file) && json_object_get(check, "where") &&
            text_is(json_get_text(check, "table", ""), change->name) &&
            table_row_matches(change->table, row, json_object_get(check, "where")))
            return true;
    return false;
}

/* Counts a row by what it holds besides its key. False if no check speaks of it. */
static bool tally_row(const struct edit *edit, json_t *growth, const struct change *change,
                      const json_t *row, int64_t amount)
{
    if (!row)
        return true;
    json_auto_t *content = JSON_ARRAY(json_text(change->name));
    json_t *value;
    EACH_ITEM (value, row) {
        const char *column = table_column(change->table, value_at);
        if (!(table_is_key(change->table, column) && json_is_integer(value)) &&
            !noise_is_generated(column, value))
            json_array_append(content, value);
    }
    AUTO_FREE char *key = value_key(content);
    tally_add(growth, key, amount);
    return is_checked_row(edit, change, row);
}

static bool has_moved_rows(const struct edit *edit, const struct changes *changes)
{
    json_auto_t *growth = json_object();
    const json_t *counted = NULL;
    EACH_CHANGE (change, changes) {
        if (is_noise(edit, change) || (counted && change->after_row == counted))
            continue;
        if ((change->unit != UNIT_ROW && change->unit != UNIT_FIELD) ||
            !tally_row(edit, growth, change, change->before_row, -1) ||
            !tally_row(edit, growth, change, change->after_row, 1))
            return false;
        counted = change->after_row;
    }
    return is_balanced(growth);
}

static void list_difference(const struct edit *edit, json_t *found, const char *what)
{
    if (found && json_array_size(found) < LIMIT_LISTED_DIFFERENCES)
        json_array_append_new(
            found, JSON_OBJECT({"file", json_text(edit->file)}, {"what", json_text(what)}));
}

enum relation relate(const struct edit *edit, struct document *other, json_t *found)
{
    if (edit->end->error || other->error) {
        list_difference(edit, found, other->error ? other->error : edit->end->error);
        return RELATION_DIFFERENT;
    }
    __attribute__((cleanup(steady_free))) struct steady first = make_steady(edit, edit->end),
                                                        second = make_steady(edit, other);
    struct document *end = first.content ? &first.document : edit->end;
    other = second.content ? &second.document : other;
    AUTO_CHANGES struct changes changes = {0};
    edit_diff(edit, end, other, &changes);
    size_t count = 0;
    EACH_CHANGE (change, &changes)
        if (!is_noise(edit, change) && count++ < LIMIT_LISTED_DIFFERENCES && found) {
            AUTO_BUF struct buf what = {0};
            change_describe(change, &what);
            list_difference(edit, found, what.data);
        }
    if (!count)
        return RELATION_SAME;
    bool has_moved = edit->shape == SHAPE_TABLES
                         ? has_moved_rows(edit, &changes)
                         : !edit->seed->error && has_moved_texts(edit, end, other, &changes);
    return has_moved ? RELATION_VARIANT : RELATION_DIFFERENT;
}

static json_t *first_to_fail(const struct edit *edit, const json_t *candidates,
                             struct document *other)
{
    json_t *check;
    EACH_ITEM (check, candidates)
        if (order_judge_file(edit->order, edit->order->checks, check, edit->file, other).outcome !=
            OUTCOME_PASSED)
            return json_incref(check);
    return NULL;
}

json_t *find_mend(const struct edit *edit, struct document *other)
{
    json_auto_t *general = json_array();
    const char *const kinds[] = {"rest_unchanged", "file_present", "file_absent"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        json_auto_t *check =
            JSON_OBJECT({"kind", json_string(kinds[i])}, {"file", json_text(edit->file)});
        if (edit_passes(edit, edit->order->checks, check))
            json_array_append(general, check);
    }
    json_t *mend = first_to_fail(edit, general, other);
    if (mend)
        return mend;
    AUTO_CHANGES struct changes changes = {0};
    edit_diff(edit, other, edit->end, &changes);
    AUTO_SUGGESTION struct suggestion suggestion = {edit, other, &changes, edit->shape,
                                                    LIMIT_SUGGESTED_CHECKS};
    suggest_closely(&suggestion);
    mend = first_to_fail(edit, suggestion.checks, other);
    for (int depth = DEEPEST_MEND; !mend && depth > 0; depth--) {
        json_auto_t *broad = suggest_broadly(&suggestion, depth);
        mend = first_to_fail(edit, broad, other);
    }
    return mend;
}
