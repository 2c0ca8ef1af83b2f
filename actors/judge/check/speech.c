#include "actors/judge/check/speech.h"

#include "actors/judge/check/content.h"
#include "actors/judge/diff/noise.h"
#include "actors/judge/pointer.h"
#include "actors/judge/read/database.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

static void speak_of_text(struct speech *speech, const char *text, bool in_any_number)
{
    if (text && (in_any_number || !json_object_get(speech->texts, text)))
        json_object_set_new(speech->texts, text, json_boolean(in_any_number));
}

/* Of the texts with that piece, those that came if there are now more, or went if there are fewer.
 */
static void speak_of_piece(struct speech *speech, const char *piece)
{
    json_auto_t *growth = json_object();
    int64_t total = 0;
    json_t *text, *count;
    for (int side = -1; side <= 1; side += 2)
        EACH_ITEM (text,
                   diff_texts(side < 0 ? speech->before : speech->after, speech->options.shape))
            if (strstr(json_string_value(text), piece)) {
                tally_add(growth, json_string_value(text), side);
                total += side;
            }
    const char *key;
    json_object_foreach (growth, key, count)
        if (json_integer_value(count) && json_integer_value(count) * total >= 0)
            speak_of_text(speech, key, true);
}

static void speak_of_lines(struct speech *speech, const json_t *check)
{
    json_t *line;
    EACH_ITEM (line, json_object_get(check, "lines"))
        speak_of_text(speech, json_string_value(line), check_is(check, "lines_absent"));
    speak_of_text(speech, json_get_text(check, "text", NULL), check_is(check, "paragraph_absent"));
    speak_of_text(speech, json_get_text(check, "exact", NULL), true);
    if (json_object_get(check, "contains"))
        speak_of_piece(speech, json_get_text(check, "contains", ""));
    struct cell_range range;
    if (speech->options.shape == SHAPE_LINES &&
        task_parse_range(json_get_text(check, "cell", ""), &range))
        for (size_t row = range.top; row <= range.bottom; row++) {
            words_format(&speech->before_paths, "/lines/%zu", row);
            words_format(&speech->after_paths, "/lines/%zu", row);
        }
}

/* A value that a check speaks of, or NULL, and its path. */
struct spot {
    const json_t *value;
    struct buf path;
};

static void spot_free(struct spot *spot)
{
    buf_free(&spot->path);
}

static void enter_child(struct spot *spot, size_t index)
{
    spot->value = json_array_get(xml_children(spot->value), index);
    pointer_add_key(&spot->path, "children");
    pointer_add_index(&spot->path, index);
}

/* The index of the child's earlier form: the one of the same rank among those of its name. */
static size_t find_earlier_form(const json_t *before, const json_t *after, size_t index)
{
    AUTO_FREE char *tag =
        xformat("[name=%s]", json_get_text(json_array_get(after, index), "name", ""));
    size_t rank = 0;
    for (size_t i = 0; i < index; i++)
        rank += selector_fits(tag, json_array_get(after, i));
    json_t *child;
    if (selector_count(tag, before) == selector_count(tag, after))
        EACH_ITEM (child, before)
            if (selector_fits(tag, child) && rank-- == 0)
                return child_at;
    return SIZE_MAX;
}

/* text_contains speaks only of the innermost element that has its text. */
static void narrow(const json_t *check, struct spot *before, struct spot *after)
{
    const json_t *children = xml_children(after->value);
    json_t *child;
    EACH_ITEM (child, children) {
        AUTO_FREE char *text = check_text_at(check, child);
        if (xml_is_element(child) && strstr(text, json_get_text(check, "value", ""))) {
            enter_child(before, find_earlier_form(xml_children(before->value), children, child_at));
            enter_child(after, child_at);
            narrow(check, before, after);
            return;
        }
    }
}

/* Gives the value that the pointer reaches, and its path. */
static const json_t *reach(struct document *document, const char *pointer, struct buf *path)
{
    json_t *value;
    pointer_resolve(document_root(document, pointer), pointer, &value, path, NULL);
    return value;
}

static void speak_of_pointer(struct speech *speech, const json_t *check)
{
    const char *pointer = json_get_text(check, "pointer", "");
    __attribute__((cleanup(spot_free))) struct spot before = {0}, after = {0};
    before.value = reach(speech->before, pointer, &before.path);
    after.value = reach(speech->after, pointer, &after.path);
    if (check_is(check, "text_contains"))
        narrow(check, &before, &after);
    bool is_of_children = check_begins(check, "text_") && xml_is_element(after.value) &&
                          !json_object_get(check, "text_attribute");
    const char *below = is_of_children ? "/children" : "";
    if (before.value)
        words_format(&speech->before_paths, "%s%s", buf_text(&before.path), below);
    if (before.value && check_is(check, "value_absent"))
        words_add(&speech->gone, buf_text(&before.path));
    if (after.value)
        words_format(&speech->after_paths, "%s%s", buf_text(&after.path), below);
    if (speech->options.shape != SHAPE_PARAGRAPHS || !text_starts(pointer, "/entries/"))
        return;
    AUTO_FREE char *old_text = check_text_at(NULL, before.value);
    AUTO_FREE char *text = check_text_at(NULL, after.value);
    speak_of_text(speech, old_text, true);
    speak_of_text(speech, text, false);
}

bool speech_is_of_lines(const json_t *checks, const char *file)
{
    json_t *check;
    EACH_ITEM (check, checks)
        if (text_is(task_check_file(check), file) &&
            (check_begins(check, "line") ||
             text_starts(json_get_text(check, "pointer", NULL), "/line")))
            return true;
    return false;
}

void speech_gather(struct speech *speech, const json_t *checks, const char *file,
                   struct document *before, struct document *after)
{
    *speech = (struct speech){json_array(), before, after, .texts = json_object(),
                              .allowances = json_object()};
    json_t *check;
    EACH_ITEM (check, checks)
        if (text_is(task_check_file(check), file) && !check_is(check, "rest_unchanged"))
            json_array_append(speech->checks, check);
    speech->options =
        (struct diff_options){file, diff_shape(before, after, speech_is_of_lines(checks, file)),
                              speech->texts, &speech->gone};
    EACH_ITEM (check, speech->checks)
        if (json_object_get(check, "reader") || check_is(check, "member_count"))
            continue;
        else if (json_object_get(check, "pointer"))
            speak_of_pointer(speech, check);
        else
            speak_of_lines(speech, check);
}

bool speech_is_of_entries(const struct speech *speech)
{
    json_t *check;
    EACH_ITEM (check, speech->checks)
        if (text_starts(json_get_text(check, "pointer", NULL), "/entries"))
            return true;
    return false;
}

static bool is_spoken(const struct words *paths, const char *path, bool or_a_part)
{
    for (size_t i = 0; i < paths->count; i++)
        if (pointer_within(path, paths->items[i]) ||
            (or_a_part && pointer_within(paths->items[i], path)))
            return true;
    return false;
}

/* A new member of a list is excused whole, since checks cannot foresee the ids that it gets. */
static bool paths_cover(const struct speech *speech, const struct change *change)
{
    bool is_whole = change->unit == UNIT_PICTURE || change->unit == UNIT_TABLE;
    return (!change->before || is_spoken(&speech->before_paths, change->before_path, is_whole)) &&
           (!change->after || is_spoken(&speech->after_paths, change->after_path,
                                        is_whole || (change->in_list && !change->before)));
}

/* A count speaks of what came if it rose, and of what went if it fell. */
static bool follows_count(const struct change *change, size_t before, size_t after)
{
    return change->kind == CHANGE_ADDED ? after > before
                                        : change->kind == CHANGE_REMOVED && after < before;
}

static bool members_cover(struct speech *speech, const json_t *check, const struct change *change)
{
    const char *pointer = json_get_text(check, "pointer", "");
    const char *selector = json_get_text(check, "matching", NULL);
    AUTO_BUF struct buf path = {0};
    const json_t *before = reach(speech->before, pointer, NULL);
    const json_t *after = reach(speech->after, pointer, &path);
    if (!after || !pointer_within(change->after_path, buf_text(&path)) ||
        !change->after_path[path.size])
        return false;
    size_t old_count = selector_count(selector, before), count = selector_count(selector, after);
    if (!strchr(change->after_path + path.size + 1, '/'))
        return selector_fits(selector, change->after ? change->after : change->before) &&
               follows_count(change, old_count, count);
    /* A member that was there may have come to fit the selector, or ceased to. */
    AUTO_FREE char *subject = xformat("%s=", change->name ? change->name : "");
    const char *condition = selector ? strstr(selector, subject) : NULL;
    if (!condition || !strchr("[@>/", condition[-1]) || count == old_count)
        return false;
    const char *value = json_plain_text(count > old_count ? change->after : change->before);
    AUTO_FREE char *ending = xformat("%s]", value ? value : "");
    return value && text_starts(condition + strlen(subject), ending);
}

static bool cells_cover(const json_t *check, const struct change *change)
{
    const char *sheet = json_get_text(check, "sheet", NULL);
    struct cell_range range;
    if (change->unit == UNIT_SHEET)
        return change->after && text_is(sheet, change->name);
    return change->unit == UNIT_CELL &&
           (sheet && *change->name ? text_is(sheet, change->name) : change->sheet == 0) &&
           task_parse_range(json_get_text(check, "cell", ""), &range) && change->row >= range.top &&
           change->row <= range.bottom && change->column >= range.left &&
           change->column <= range.right;
}

static bool field_covers(const json_t *check, const struct change *change)
{
    const json_t *where = json_object_get(check, "where");
    const char *column = table_column(change->table, change->column);
    bool fitted = table_row_matches(change->table, change->before_row, where);
    bool fits = table_row_matches(change->table, change->after_row, where);
    if (fitted == fits || (check_is(check, "row_present") && !fits) ||
        (check_is(check, "row_absent") && fits))
        return false;
    return json_object_get(where, column) ||
           (!table_is_key(change->table, column) && noise_is_generated(column, change->after));
}

/* Uses up one of the rows that the check lets come, or go. */
static bool allows_row(struct speech *speech, const json_t *check, size_t number, bool comes)
{
    /* Counting again for each row would take a time that grows with the square of their number. */
    AUTO_FREE char *key = xformat("%zu", number);
    if (!json_object_get(speech->allowances, key)) {
        int64_t before = (int64_t)check_count_rows(check, check_table(check, speech->before));
        int64_t after = (int64_t)check_count_rows(check, check_table(check, speech->after));
        tally_add(speech->allowances, key,
                  check_is(check, "row_count") ? after - before : before == 0);
    }
    int64_t growth = json_get_int(speech->allowances, key, 0);
    if (comes ? growth <= 0 : growth >= 0)
        return false;
    tally_add(speech->allowances, key, comes ? -1 : 1);
    return true;
}

/* row_present speaks of one row, however many of its fields changed. */
static bool allows_field(struct speech *speech, const json_t *check, size_t number,
                         const struct change *change)
{
    if (!check_is(check, "row_present"))
        return true;
    AUTO_FREE char *key = xformat("%zu's row", number);
    if (json_object_get(speech->allowances, key) == change->after_row)
        return true;
    return allows_row(speech, check, number, true) &&
           json_object_set(speech->allowances, key, change->after_row) == 0;
}

static bool rows_cover(struct speech *speech, const json_t *check, size_t number,
                       const struct change *change)
{
    if (!text_is(json_get_text(check, "table", ""), change->name))
        return false;
    if (change->unit == UNIT_FIELD)
        return field_covers(check, change) && allows_field(speech, check, number, change);
    if (change->unit == UNIT_TABLE)
        return !change->before;
    if (!table_row_matches(change->table, change->after ? change->after : change->before,
                           json_object_get(check, "where")))
        return false;
    return check_is(check, "row_absent") ? !change->after
                                         : allows_row(speech, check, number, change->after);
}

static bool check_covers(struct speech *speech, const json_t *check, size_t number,
                         const struct change *change)
{
    if (json_object_get(check, "reader"))
        return true;
    if (change->unit == UNIT_FILE)
        return change->after ? !change->before : check_is(check, "file_absent");
    if (check_is(check, "image_matches"))
        return change->unit == UNIT_PICTURE;
    if (check_is(check, "cell_equals"))
        return cells_cover(check, change);
    if (check_begins(check, "row_"))
        return change->unit >= UNIT_TABLE && change->unit <= UNIT_FIELD &&
               rows_cover(speech, check, number, change);
    if (check_is(check, "setting_equals")) {
        AUTO_BUF struct buf path = {0};
        pointer_add_key(&path, "settings");
        pointer_add_key(&path, json_get_text(check, "key", ""));
        return pointer_within(change->after_path, path.data);
    }
    return check_is(check, "member_count") && members_cover(speech, check, change);
}

bool speech_covers(struct speech *speech, const struct change *change)
{
    if (change->unit != UNIT_FILE && paths_cover(speech, change))
        return true;
    if (change->unit == UNIT_OBJECT && !change->before && speech_is_of_entries(speech))
        return true;
    bool covers = false; /* each is asked, so that a row uses up all that could excuse it */
    json_t *check;
    EACH_ITEM (check, speech->checks)
        covers |= check_covers(speech, check, check_at, change);
    return covers;
}

void speech_free(struct speech *speech)
{
    json_decref(speech->checks);
    json_decref(speech->texts);
    json_decref(speech->allowances);
    words_free(&speech->before_paths);
    words_free(&speech->after_paths);
    words_free(&speech->gone);
}
