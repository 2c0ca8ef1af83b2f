#include "actors/judge/author/suggest.h"

#include "actors/judge/author/locate.h"
#include "actors/judge/pointer.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_EXPECTED_BYTES (256 * KIB)

void suggest_check(struct suggestion *suggestion, const char *kind, json_t *members)
{
    const char *file = text_is(kind, "setting_equals") ? NULL : suggestion->edit->file;
    json_auto_t *check =
        JSON_OBJECT({"kind", json_string(kind)}, {"file", file ? json_text(file) : NULL});
    json_object_update_new(check, members);
    json_t *earlier;
    EACH_ITEM (earlier, suggestion->checks)
        if (json_equal(earlier, check))
            return;
    AUTO_FREE char *text = json_show(check);
    if (json_array_size(suggestion->checks) >= suggestion->room)
        suggestion->is_cut = true;
    else if (strlen(text) <= LIMIT_EXPECTED_BYTES && edit_passes(suggestion->edit, NULL, check))
        json_array_append(suggestion->checks, check);
}

static json_t *end_content(const struct suggestion *suggestion)
{
    return document_content(suggestion->edit->end, suggestion->shape);
}

static json_t *old_content(const struct suggestion *suggestion)
{
    return document_content(suggestion->before, suggestion->shape);
}

/* The size of a path's first segments. */
static size_t size_at_depth(const char *path, int depth)
{
    size_t size = 0;
    for (; depth > 0 && path[size]; depth--)
        size += 1 + strcspn(path + size + 1, "/");
    return size;
}

static int depth_of(const char *path)
{
    int depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* A pointer to a path in the end, which lies above the change or in what that added. */
static json_t *point_at(struct suggestion *suggestion, const struct change *change,
                        const char *path)
{
    int depth = depth_of(path);
    AUTO_FREE char *old_path =
        xstrndup(change->before_path, size_at_depth(change->before_path, depth));
    AUTO_FREE char *pointer =
        locate(suggestion->edit, (struct site){end_content(suggestion), path},
               (struct site){old_content(suggestion), old_path},
               !change->before && depth >= depth_of(change->after_path), &suggestion->by_position);
    return json_text(pointer);
}

static void suggest_equal(struct suggestion *suggestion, const struct change *change,
                          const char *path)
{
    json_t *value = json_incref(pointer_get(end_content(suggestion), path));
    SUGGEST(suggestion, "value_equals", {"pointer", point_at(suggestion, change, path)},
            {"value", value});
}

/* Lends the element of which that path is a child, and sets its path; or gives NULL. */
static json_t *find_parent_element(const struct suggestion *suggestion, const char *path,
                                   char **own)
{
    AUTO_FREE char *list = pointer_parent(path);
    *own = pointer_parent(list);
    json_t *element = pointer_get(end_content(suggestion), *own);
    return text_ends(list, "/children") && xml_is_element(element) ? element : NULL;
}

struct addition {
    struct suggestion *suggestion;
    const struct change *change;
    size_t leaves;
};

static void suggest_leaf(void *arg, const char *path, const char *name, json_t *leaf)
{
    struct addition *addition = arg;
    struct suggestion *suggestion = addition->suggestion;
    if (edit_is_noise(suggestion->edit, path, name, leaf)) {
        words_add(&suggestion->noisy_paths, path);
        return;
    }
    addition->leaves++;
    if (suggestion->is_cut)
        return;
    AUTO_FREE char *element_path = NULL;
    const json_t *element = find_parent_element(suggestion, path, &element_path);
    bool is_alone = json_array_size(xml_children(element)) == 1;
    if (element && json_is_string(leaf))
        SUGGEST(suggestion, "text_equals",
                {"pointer", point_at(suggestion, addition->change, is_alone ? element_path : path)},
                {"value", json_incref(leaf)});
    else
        suggest_equal(suggestion, addition->change, path);
}

static void suggest_removal(struct suggestion *suggestion, const struct change *change)
{
    bool by_position = false;
    AUTO_FREE char *pointer =
        locate(suggestion->edit, (struct site){old_content(suggestion), change->before_path},
               (struct site){end_content(suggestion), change->after_path}, true, &by_position);
    AUTO_FREE char *list = pointer_parent(change->after_path);
    suggestion->by_position |= by_position;
    if (change->in_list && !text_ends(pointer, "]") && *list)
        suggest_equal(suggestion, change, list);
    else
        SUGGEST(suggestion, "value_absent", {"pointer", json_text(pointer)});
}

static void suggest_setting(struct suggestion *suggestion, const struct change *change)
{
    const char *rest = change->after_path + size_at_depth(change->after_path, 1);
    AUTO_FREE char *key = *rest ? pointer_take(&rest) : xstrdup("");
    json_t *value = json_object_get(json_object_get(end_content(suggestion), "settings"), key);
    if (value)
        SUGGEST(suggestion, "setting_equals", {"key", json_text(key)},
                {"value", json_incref(value)});
    else if (!change->after)
        suggest_removal(suggestion, change);
}

static void suggest_value(struct suggestion *suggestion, const struct change *change)
{
    const json_t *value = change->after ? change->after : change->before;
    AUTO_FREE char *list = pointer_parent(change->after_path);
    struct addition addition = {suggestion, change};
    if (document_is(suggestion->edit->end, "dconf") &&
        text_is(suggestion->edit->file, TASK_SETTINGS_FILE))
        suggest_setting(suggestion, change);
    else if (!change->after)
        suggest_removal(suggestion, change);
    else if (change->in_list && !json_is_object(value) && *list && !text_ends(list, "/children"))
        suggest_equal(suggestion, change, list); /* its members have only their positions */
    else {
        leaves_visit(change->after, change->after_path, change->name, suggest_leaf, &addition);
        if (!addition.leaves && xml_is_element(value))
            SUGGEST(suggestion, "member_count", {"pointer", point_at(suggestion, change, list)},
                    {"equals", json_integer((json_int_t)json_array_size(
                                   pointer_get(end_content(suggestion), list)))});
        else if (!addition.leaves)
            suggest_equal(suggestion, change, change->after_path);
    }
}

static void suggest_picture(struct suggestion *suggestion, const struct change *change)
{
    json_auto_t *size = JSON_COPY_MEMBERS(json_object(), change->after, "width", "height");
    suggest_check(suggestion, "image_matches", json_incref(size));
    suggest_equal(suggestion, change, "/picture/sha256");
}

static void suggest_change(struct suggestion *suggestion, const struct change *change)
{
    if (change->unit == UNIT_PICTURE) { /* its size may be steady where its pixels are not */
        suggest_picture(suggestion, change);
    } else if (edit_made_noise(suggestion->edit, change)) {
        words_add(&suggestion->noisy_paths, change->after_path);
    } else if (change->unit == UNIT_FILE && change->kind != CHANGE_REPLACED) {
        suggest_check(suggestion, change->after ? "file_present" : "file_absent", json_object());
    } else if (change->unit == UNIT_VALUE) {
        suggest_value(suggestion, change);
    } else if (change->unit == UNIT_OBJECT || change->unit == UNIT_COMMENT) {
        suggest_equal(suggestion, change, change->unit == UNIT_OBJECT ? "/objects" : "/comments");
    } else if ((change->unit == UNIT_SHEET || change->unit == UNIT_TABLE) && !change->after) {
        suggest_removal(suggestion, change);
    } else if (change->unit == UNIT_SHEET) {
        SUGGEST(suggestion, "value_equals",
                {"pointer", json_format("/sheets/%zu/name", change->sheet)},
                {"value", json_incref(change->after)});
    } else if (change->unit == UNIT_TABLE) {
        AUTO_FREE char *path =
            xformat("%s/%s", change->after_path, change->before ? "rows" : "columns");
        suggest_equal(suggestion, change, path);
    } else if (change->unit == UNIT_ASIDE && suggestion->shape == SHAPE_SHEETS) {
        suggest_equal(suggestion, change, "/asides");
    }
}

void suggest_closely(struct suggestion *suggestion)
{
    suggestion->checks = json_array();
    EACH_CHANGE (change, suggestion->changes)
        if (!suggestion->is_cut || edit_made_noise(suggestion->edit, change))
            suggest_change(suggestion, change);
    if (suggestion->shape == SHAPE_LINES || suggestion->shape == SHAPE_PARAGRAPHS)
        suggest_texts(suggestion);
    else if (suggestion->shape == SHAPE_SHEETS)
        suggest_cells(suggestion);
    else if (suggestion->shape == SHAPE_TABLES)
        suggest_rows(suggestion);
}

static bool has_noise_below(const struct suggestion *suggestion, const char *path)
{
    for (size_t i = 0; i < suggestion->noisy_paths.count; i++)
        if (pointer_within(suggestion->noisy_paths.items[i], path))
            return true;
    return false;
}

json_t *suggest_broadly(struct suggestion *close, int depth)
{
    AUTO_SUGGESTION struct suggestion broad = {close->edit,  close->before, close->changes,
                                               close->shape, close->room,   json_array()};
    AUTO_FREE char *last = NULL;
    EACH_CHANGE (change, close->changes) {
        AUTO_FREE char *path =
            xstrndup(change->after_path, size_at_depth(change->after_path, depth));
        if (edit_made_noise(close->edit, change) || (last && pointer_within(path, last)))
            continue;
        if (change->unit == UNIT_FILE || (!change->after && text_is(path, change->after_path))) {
            suggest_change(&broad, change);
            continue;
        }
        if (broad.is_cut || has_noise_below(close, path))
            return NULL;
        suggest_equal(&broad, change, path);
        free(last);
        last = TAKE(path);
    }
    return broad.is_cut ? NULL : json_incref(broad.checks);
}

void suggestion_free(struct suggestion *suggestion)
{
    json_decref(suggestion->checks);
    words_free(&suggestion->noisy_paths);
}
