#include "actors/judge/author/mutants.h"

#include <ctype.h>

#include "actors/judge/author/splice.h"
#include "actors/judge/check/speech.h"
#include "actors/judge/pointer.h"
#include "actors/judge/read/csv.h"
#include "actors/judge/read/database.h"
#include "actors/judge/read/sheet.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define SAMPLED_CHANGES 6
#define SAMPLED_OTHERS 4

struct maker {
    const struct edit *edit;
    mutant_fn *visit;
    void *arg;
    json_t *content;
    json_t *edited;      /* the paths of what the solution made */
    struct words places; /* the paths that a pass over leaves has found */
    const json_t *table; /* of the row that it passes over */
    size_t seen, stride;
};

static json_t *sheets_from_lines(const json_t *view)
{
    AUTO_BUF struct buf text = {0};
    json_t *line;
    EACH_ITEM (line, json_object_get(view, "lines"))
        buf_format(&text, "%s\n", json_string_value(line));
    return csv_read(buf_text(&text), &(struct error){0});
}

/* Takes the content, and offers the end with that in place of its own. */
static void PRINTF(3, 4) offer(struct maker *maker, json_t *content, const char *format, ...)
{
    json_auto_t *owned = content, *sheets = NULL;
    struct document mutant = *maker->edit->end;
    *(maker->content == mutant.view ? &mutant.view : &mutant.meaning) = owned;
    if (maker->edit->shape == SHAPE_LINES) {
        size_t count = json_array_size(json_object_get(owned, "lines"));
        JSON_PUT(owned, {"line_count", json_integer((json_int_t)count)});
        sheets = mutant.meaning ? sheets_from_lines(owned) : NULL;
        mutant.meaning = sheets;
    }
    va_list args;
    va_start(args, format);
    AUTO_FREE char *what = xvformat(format, args);
    va_end(args);
    bool had_view = mutant.view;
    maker->visit(maker->arg, &mutant, what);
    if (!had_view)
        json_decref(mutant.view);
}

static json_t *altered(const json_t *value)
{
    if (cell_formula(value))
        return JSON_OBJECT({"formula", json_format("%s+1", cell_formula(value))},
                           {"value", altered(cell_value(value))});
    if (json_is_number(value))
        return json_number(json_number_value(value) * 2 + (json_number_value(value) < 0 ? -7 : 7));
    if (json_is_boolean(value))
        return json_boolean(json_is_false(value));
    return json_format("%s (altered)", json_is_string(value) ? json_string_value(value) : "");
}

static void alter(struct maker *maker, const char *path, const char *whose)
{
    const json_t *value = pointer_get(maker->content, path);
    offer(maker, splice(maker->content, path, SPLICE_SET, altered(value)),
          "%s %s was changed (at %s)", whose, SHOWN(value), path);
}

/* A second row needs a key of its own. */
static json_t *copy_row(const json_t *table, json_t *row)
{
    json_t *copy = json_copy(row), *value;
    EACH_ITEM (value, row)
        if (table_is_key(table, table_column(table, value_at)))
            json_array_set_new(copy, value_at,
                               json_is_integer(value)
                                   ? json_integer(json_integer_value(value) + INT32_MAX)
                                   : altered(value));
    return copy;
}

/* A cell is doubled into the first row below all others. */
static void double_member(struct maker *maker, const char *path, const char *whose)
{
    json_t *value = pointer_get(maker->content, path);
    AUTO_FREE char *list = pointer_parent(path), *outer = pointer_parent(list);
    const json_t *around = pointer_get(maker->content, outer);
    bool is_cell = maker->edit->shape == SHAPE_SHEETS && text_ends(outer, "/rows");
    AUTO_FREE char *place =
        is_cell ? xformat("%s/%zu%s", outer, json_array_size(around), strrchr(path, '/'))
                : xstrdup(path);
    if (json_is_array(pointer_get(maker->content, list)))
        offer(maker,
              splice(maker->content, place, is_cell ? SPLICE_SET : SPLICE_INSERT,
                     maker->edit->shape == SHAPE_TABLES ? copy_row(around, value)
                                                        : json_incref(value)),
              "%s %s was doubled (at %s)", whose, SHOWN(value), path);
}

static json_t *without(const struct maker *maker, const char *path)
{
    return maker->edit->shape == SHAPE_SHEETS && strstr(path, "/rows/")
               ? splice(maker->content, path, SPLICE_SET, json_null())
               : splice(maker->content, path, SPLICE_DELETE, NULL);
}

static void move_text(struct maker *maker, const char *path, const char *whose)
{
    json_t *text = pointer_get(maker->content, path);
    AUTO_FREE char *list = pointer_parent(path);
    json_auto_t *rest = without(maker, path);
    bool is_first = text_ends(path, "/0");
    AUTO_FREE char *place =
        xformat("%s/%zu", list, is_first ? json_array_size(pointer_get(rest, list)) : 0);
    offer(maker, splice(rest, place, SPLICE_INSERT, json_incref(text)), "%s %s was moved to the %s",
          whose, SHOWN(text), is_first ? "end" : "start");
}

static bool has_texts(const struct edit *edit)
{
    return edit->shape == SHAPE_LINES || edit->shape == SHAPE_PARAGRAPHS;
}

static void find_steady_leaf(void *arg, const char *path, const char *name, json_t *leaf)
{
    struct maker *maker = arg;
    if (maker->table)
        name = table_column(maker->table, strtoul(strrchr(path, '/') + 1, NULL, 10));
    if (!edit_is_noise(maker->edit, path, name, leaf) && !table_is_key(maker->table, name))
        words_add(&maker->places, path);
}

static void mutate_change(struct maker *maker, const struct change *change, bool is_document)
{
    const char *path = change->after_path;
    AUTO_BUF struct buf what = {0};
    change_describe(change, &what);
    offer(maker,
          !change->before ? without(maker, path)
                          : splice(maker->content, path,
                                   change->after || !change->in_list ? SPLICE_SET : SPLICE_INSERT,
                                   json_incref(change->before)),
          "a part of the edit was undone: %s", what.data);
    if (!change->after || (!is_document && change->unit != UNIT_LINE && change->in_list))
        return;
    maker->table = change->unit == UNIT_ROW ? change->table : NULL;
    if (change->unit == UNIT_CELL || change->unit == UNIT_FIELD)
        words_add(&maker->places, path);
    else
        leaves_visit(change->after, path, change->name, find_steady_leaf, maker);
    AUTO_WORDS struct words leaves = maker->places;
    maker->places = (struct words){0};
    for (size_t i = 0; i < leaves.count; i += MAX(1, leaves.count - 1))
        alter(maker, leaves.items[i], "the edit's");
    if (is_document && change->unit != UNIT_FIELD && change->unit != UNIT_ASIDE)
        double_member(maker, path, "the edit's");
    if (change->unit == UNIT_LINE || change->unit == UNIT_PARAGRAPH)
        move_text(maker, path, "the edit's");
}

static bool can_be_spliced(const struct change *change)
{
    return *change->after_path && change->unit != UNIT_SHEET && change->unit != UNIT_TABLE &&
           change->unit != UNIT_OBJECT && !text_is(change->after_path, "/root");
}

static void mutate_edit(struct maker *maker, struct speech *speech, bool is_document)
{
    const struct changes *changes = &maker->edit->changes;
    AUTO_FREE size_t *chosen = xalloc(changes->count * sizeof(*chosen));
    size_t count = 0;
    EACH_CHANGE (change, changes)
        if (can_be_spliced(change) && !edit_made_noise(maker->edit, change) &&
            (is_document || speech_covers(speech, change)))
            chosen[count++] = (size_t)(change - changes->items);
    size_t samples = MIN(count, SAMPLED_CHANGES);
    for (size_t i = 0; i < samples; i++)
        mutate_change(maker, &changes->items[chosen[i * (count - 1) / MAX(1, samples - 1)]],
                      is_document);
}

static bool is_edited(const struct maker *maker, const char *path)
{
    for (size_t size = strlen(path); size > 0; size--)
        if ((!path[size] || path[size] == '/') && json_object_getn(maker->edited, path, size))
            return true;
    return false;
}

/* Whether a leaf is content, as against a view's own members such as a table's columns. */
static bool is_content(const struct edit *edit, const char *path, const char *name,
                       const json_t *leaf)
{
    if (json_is_null(leaf) || (json_is_string(leaf) && !json_string_length(leaf)))
        return false;
    if (has_texts(edit))
        return text_starts(path, "/lines/") || text_starts(path, "/paragraphs/");
    if (edit->shape == SHAPE_SHEETS || edit->shape == SHAPE_TABLES)
        return strstr(path, "/rows/") && !text_is(name, "value") &&
               (isdigit((unsigned char)path[strlen(path) - 1]) || text_is(name, "formula"));
    if (edit->shape == SHAPE_ARCHIVE)
        return strstr(path, "/view/") && !name_is_among(name, "truncated line_count ");
    return *path && !text_starts(name, "xmlns") &&
           (!document_is(edit->end, "xml") || text_starts(path, "/root/"));
}

/* With no stride it only counts them. */
static void find_other_leaf(void *arg, const char *path, const char *name, json_t *leaf)
{
    struct maker *maker = arg;
    if (!is_content(maker->edit, path, name, leaf) || is_edited(maker, path))
        return;
    if (maker->stride && maker->seen % maker->stride == 0 &&
        !edit_is_noise(maker->edit, path, name, leaf)) {
        bool is_formula = maker->edit->shape == SHAPE_SHEETS && text_is(name, "formula");
        words_format(&maker->places, "%.*s",
                     (int)(strlen(path) - (is_formula ? strlen("/formula") : 0)), path);
    }
    maker->seen++;
}

/* The line, cell, row or member of a list that holds a leaf; or else the leaf. */
static char *find_unit(const struct maker *maker, const char *path)
{
    char *unit = maker->edit->shape == SHAPE_TABLES ? pointer_parent(path) : xstrdup(path);
    while (strrchr(unit, '/') > unit) {
        AUTO_FREE char *list = pointer_parent(unit);
        if (json_is_array(pointer_get(maker->content, list)))
            return unit;
        *strrchr(unit, '/') = '\0';
    }
    bool is_top_list = json_is_array(maker->content);
    AUTO_FREE char *top = unit;
    return is_top_list ? TAKE(top) : xstrdup(path);
}

static void mutate_others(struct maker *maker)
{
    leaves_visit(maker->content, "", "", find_other_leaf, maker);
    maker->stride = maker->seen > SAMPLED_OTHERS ? (maker->seen - 1) / (SAMPLED_OTHERS - 1) : 1;
    maker->seen = 0;
    leaves_visit(maker->content, "", "", find_other_leaf, maker);
    AUTO_WORDS struct words leaves = maker->places;
    maker->places = (struct words){0};
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *unit = find_unit(maker, leaves.items[i]);
        offer(maker, without(maker, unit), "other content, %s, was deleted (at %s)",
              SHOWN(pointer_get(maker->content, unit)), unit);
        double_member(maker, unit, "other content:");
        alter(maker, leaves.items[i], "other content:");
        if (has_texts(maker->edit))
            move_text(maker, unit, "other content:");
    }
}

static void mutate_picture(struct maker *maker)
{
    const struct picture *own = &maker->edit->end->picture;
    AUTO_FREE uint8_t *pixels = xalloc(picture_bytes(own));
    for (size_t i = 0; i < picture_bytes(own); i++)
        pixels[i] = i % 4 == 3 ? UINT8_MAX : own->pixels[i] ^ 0x80;
    const struct picture forms[] = {{own->width, own->height, pixels},
                                    {own->width, own->height / 2, own->pixels}};
    for (size_t i = 0; i < COUNT_OF(forms) && forms[i].height; i++) {
        json_auto_t *meaning = JSON_OBJECT({"picture", picture_describe(&forms[i])});
        struct document mutant = {SHAPE_PICTURE, "binary", .meaning = meaning, .picture = forms[i]};
        maker->visit(maker->arg, &mutant,
                     i ? "the picture was cut to half its height"
                       : "each pixel got another colour");
    }
}

void mutants_make(const struct edit *edit, mutant_fn *visit, void *arg)
{
    AUTO_SPEECH struct speech speech;
    speech_gather(&speech, edit->order->checks, edit->file, edit->seed, edit->end);
    bool is_document = task_is_document(edit->file);
    if (!is_document && !json_array_size(speech.checks))
        return;
    if (is_document && edit->changes.count)
        visit(arg, edit->seed, "the file was left as in the seed");
    if (edit->end->shape == SHAPE_ABSENT)
        return;
    if (is_document)
        visit(arg, &(struct document){0}, "the file was deleted");
    json_auto_t *edited = json_object();
    EACH_CHANGE (change, &edit->changes)
        if (change->after)
            tally_add(edited, change->after_path, 1);
    struct maker maker = {edit, visit, arg, document_content(edit->end, edit->shape), edited};
    if (edit->shape == SHAPE_PICTURE && is_document)
        mutate_picture(&maker);
    if (edit->shape == SHAPE_PICTURE || edit->shape == SHAPE_BYTES)
        return;
    /* A mutant of an office file keeps its XML, so checks of that would pass whatever the edit
     * became. */
    if (!speech_is_of_entries(&speech) || edit->shape == SHAPE_ARCHIVE)
        mutate_edit(&maker, &speech, is_document);
    if (!is_document)
        return;
    mutate_others(&maker);
    if (json_object_size(edited) && edit->shape != SHAPE_ARCHIVE)
        offer(&maker, splice_keep_only(maker.content, edited, edit->end),
              "the whole content was replaced by only the edit");
}
