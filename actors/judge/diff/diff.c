#include "actors/judge/diff/walk.h"

#include "actors/judge/diff/align.h"
#include "actors/judge/pointer.h"
#include "actors/judge/read/database.h"
#include "actors/judge/read/sheet.h"
#include "actors/judge/value.h"
#include "proto/text.h"

struct step walk_to_key(struct walk *walk, const char *key)
{
    return (struct step){pointer_add_key(&walk->before_path, key),
                         pointer_add_key(&walk->after_path, key)};
}

struct step walk_to_index(struct walk *walk, size_t before, size_t after)
{
    return (struct step){pointer_add_index(&walk->before_path, before),
                         pointer_add_index(&walk->after_path, after)};
}

void walk_back(struct walk *walk, struct step step)
{
    buf_truncate(&walk->before_path, step.before);
    buf_truncate(&walk->after_path, step.after);
}

void walk_note(struct walk *walk, struct change change)
{
    struct changes *changes = walk->changes;
    change.kind = !change.before ? CHANGE_ADDED : !change.after ? CHANGE_REMOVED : CHANGE_REPLACED;
    change.before_path = xstrdup(buf_text(&walk->before_path));
    change.after_path = xstrdup(buf_text(&walk->after_path));
    if (changes->count == changes->capacity) {
        changes->capacity = 2 * changes->capacity + 8;
        changes->items = xrealloc(changes->items, changes->capacity * sizeof(change));
    }
    changes->items[changes->count++] = change;
}

void changes_free(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->items[i].before_path);
        free(changes->items[i].after_path);
    }
    free(changes->items);
    *changes = (struct changes){0};
}

/* The texts that count, and where each stands. */
struct texts {
    json_t *list;
    size_t *places;
};

static struct texts choose_texts(const json_t *all, const json_t *left_out)
{
    size_t count = json_array_size(all);
    while (count && !json_string_length(json_array_get(all, count - 1))) /* spare line ends */
        count--;
    struct texts texts = {json_array(), xalloc((count + 1) * sizeof(size_t))};
    for (size_t i = 0; i < count; i++)
        if (!json_object_get(left_out, json_string_value(json_array_get(all, i)))) {
            texts.places[json_array_size(texts.list)] = i;
            json_array_append(texts.list, json_array_get(all, i));
        }
    texts.places[json_array_size(texts.list)] = count;
    return texts;
}

static void diff_text_list(struct walk *walk, json_t *before, json_t *after, const char *key,
                           enum unit unit)
{
    const json_t *left_out =
        unit == UNIT_COMMENT || unit == UNIT_OBJECT ? NULL : walk->options->texts;
    struct texts old = choose_texts(json_object_get(before, key), left_out);
    struct texts new = choose_texts(json_object_get(after, key), left_out);
    AUTO_FREE size_t *matches = align_lists(old.list, new.list);
    size_t old_count = json_array_size(old.list), new_count = json_array_size(new.list);
    struct step top = walk_to_key(walk, key);
    for (size_t i = 0, k = 0; i < old_count || k < new_count;) {
        size_t old_end = i;
        while (old_end < old_count && matches[old_end] == ALIGN_NONE)
            old_end++;
        size_t new_end = old_end < old_count ? matches[old_end] : new_count;
        while (i < old_end || k < new_end) {
            struct step step = walk_to_index(walk, old.places[i], new.places[k]);
            walk_note(walk,
                      (struct change){.unit = unit,
                                      .in_list = true,
                                      .before = i < old_end ? json_array_get(old.list, i++) : NULL,
                                      .after = k < new_end ? json_array_get(new.list, k++) : NULL});
            walk_back(walk, step);
        }
        i++;
        k++;
    }
    walk_back(walk, top);
    json_decref(old.list);
    json_decref(new.list);
    free(old.places);
    free(new.places);
}

static size_t index_of_entry(const json_t *entries, const json_t *like)
{
    json_t *entry;
    EACH_ITEM (entry, entries)
        if (json_equal(json_object_get(entry, "name"), json_object_get(like, "name")))
            return entry_at;
    return json_array_size(entries);
}

/* Apps draw it anew at each save. */
static bool is_thumbnail(const char *name)
{
    return text_starts(name, "Thumbnails/thumbnail.") || text_starts(name, "docProps/thumbnail.");
}

/* Entries are told by their names, whatever their order. */
static void diff_entries(struct walk *walk, json_t *before, json_t *after)
{
    json_t *entry;
    EACH_ITEM (entry, after) {
        size_t index = index_of_entry(before, entry);
        json_t *old = json_array_get(before, index);
        const char *name = json_get_text(entry, "name", "");
        const char *key = json_is_null(json_object_get(entry, "view")) ? "sha256" : "view";
        if (is_thumbnail(name))
            continue;
        struct step step = walk_to_index(walk, index, entry_at);
        if (old) {
            walk_to_key(walk, key);
            diff_tree(walk, json_object_get(old, key), json_object_get(entry, key), name);
        } else {
            walk_note(walk, (struct change){.unit = UNIT_VALUE, .after = entry, .in_list = true});
        }
        walk_back(walk, step);
    }
    EACH_ITEM (entry, before) {
        struct step step = walk_to_index(walk, entry_at, json_array_size(after));
        if (index_of_entry(after, entry) == json_array_size(after) &&
            !is_thumbnail(json_get_text(entry, "name", "")))
            walk_note(walk, (struct change){.unit = UNIT_VALUE, .before = entry, .in_list = true});
        walk_back(walk, step);
    }
}

static void diff_member(struct walk *walk, json_t *before, json_t *after, const char *key,
                        void (*diff)(struct walk *walk, json_t *before, json_t *after))
{
    struct step step = walk_to_key(walk, key);
    diff(walk, json_object_get(before, key), json_object_get(after, key));
    walk_back(walk, step);
}

static void diff_picture(struct walk *walk, json_t *before, json_t *after)
{
    if (!value_same(before, after))
        walk_note(walk, (struct change){.unit = UNIT_PICTURE, .before = before, .after = after});
}

static void diff_root(struct walk *walk, json_t *before, json_t *after)
{
    diff_tree(walk, before, after, "");
}

static void diff_content(struct walk *walk, json_t *before, json_t *after, bool is_xml)
{
    switch (walk->options->shape) {
    case SHAPE_LINES:
        diff_text_list(walk, before, after, "lines", UNIT_LINE);
        break;
    case SHAPE_SHEETS:
    case SHAPE_PARAGRAPHS:
        diff_member(walk, before, after, "sheets", diff_sheets);
        diff_text_list(walk, before, after, "paragraphs", UNIT_PARAGRAPH);
        diff_text_list(walk, before, after, "asides", UNIT_ASIDE);
        diff_text_list(walk, before, after, "comments", UNIT_COMMENT);
        diff_text_list(walk, before, after, "objects", UNIT_OBJECT);
        break;
    case SHAPE_TABLES:
        diff_member(walk, before, after, "tables", diff_tables);
        break;
    case SHAPE_ARCHIVE:
        diff_member(walk, before, after, "entries", diff_entries);
        break;
    case SHAPE_PICTURE:
        diff_member(walk, before, after, "picture", diff_picture);
        break;
    case SHAPE_TREE:
        if (is_xml)
            diff_member(walk, before, after, "root", diff_root);
        else
            diff_root(walk, before, after);
        break;
    default:
        if (before && !value_same(before, after))
            walk_note(walk, (struct change){.unit = UNIT_FILE, .before = before, .after = after});
    }
}

enum shape diff_shape(const struct document *before, const struct document *after, bool by_lines)
{
    const struct document *known = after->shape == SHAPE_ABSENT ? before : after;
    return by_lines && document_is(known, "text") ? SHAPE_LINES : known->shape;
}

json_t *diff_texts(struct document *document, enum shape shape)
{
    if (shape == SHAPE_LINES && document_is(document, "text"))
        return json_object_get(document->view, "lines");
    return shape == SHAPE_PARAGRAPHS ? json_object_get(document->meaning, "paragraphs") : NULL;
}

void diff_documents(struct document *before, struct document *after,
                    const struct diff_options *options, struct changes *changes)
{
    struct walk walk = {options, changes};
    bool existed = before->shape != SHAPE_ABSENT, exists = after->shape != SHAPE_ABSENT;
    bool had_content = existed && (before->shape != SHAPE_LINES ||
                                   json_array_size(diff_texts(before, SHAPE_LINES)));
    bool is_recast = had_content && exists &&
                     (before->shape != after->shape || !document_is(before, after->format));
    if (existed != exists || is_recast || (!had_content && after->shape == SHAPE_BYTES))
        walk_note(&walk, (struct change){.unit = UNIT_FILE,
                                         .before = existed ? json_true() : NULL,
                                         .after = exists ? json_true() : NULL,
                                         .name = after->format});
    if (exists && !is_recast)
        diff_content(&walk, had_content ? document_content(before, options->shape) : NULL,
                     document_content(after, options->shape), document_is(after, "xml"));
    buf_free(&walk.before_path);
    buf_free(&walk.after_path);
}

static void describe_place(const struct change *change, struct buf *out)
{
    static const char *const names[] = {
        [UNIT_LINE] = "the line",
        [UNIT_PARAGRAPH] = "the paragraph",
        [UNIT_ASIDE] = "the header, note or text box",
        [UNIT_COMMENT] = "the comment",
        [UNIT_OBJECT] = "the embedded",
        [UNIT_SHEET] = "the sheet",
        [UNIT_PICTURE] = "the picture",
    };
    if (change->unit == UNIT_CELL)
        buf_format(out, "in cell %s%s%s,", change->name, *change->name ? "!" : "",
                   cell_name(change->row, change->column).text);
    else if (change->unit == UNIT_TABLE)
        buf_format(out, "the table %s with the columns", change->name);
    else if (change->unit == UNIT_ROW)
        buf_format(out, "in the table %s, the row", change->name);
    else if (change->unit == UNIT_FIELD)
        buf_format(out, "in the row %s of %s, the %s", SHOWN(change->before_row), change->name,
                   table_column(change->table, change->column));
    else if (change->unit == UNIT_VALUE)
        buf_format(out, "at \"%s\",", change->after ? change->after_path : change->before_path);
    else
        buf_add_text(out, names[change->unit]);
}

void change_describe(const struct change *change, struct buf *out)
{
    if (change->unit == UNIT_FILE) {
        buf_format(out, "the file %s%s",
                   !change->before  ? "was created"
                   : !change->after ? "was deleted"
                   : change->name   ? "is now another kind of file: "
                                    : "has other bytes",
                   change->kind == CHANGE_REPLACED && change->name ? change->name : "");
        return;
    }
    describe_place(change, out);
    if (change->kind == CHANGE_REPLACED)
        buf_format(out, " %s became %s", SHOWN(change->before), SHOWN(change->after));
    else
        buf_format(out, " %s was %s", SHOWN(change->after ? change->after : change->before),
                   change->after ? "added" : "removed");
}
