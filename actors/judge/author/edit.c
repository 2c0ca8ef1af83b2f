#include "actors/judge/author/edit.h"

#include "actors/judge/check/speech.h"
#include "actors/judge/diff/noise.h"
#include "actors/judge/pointer.h"
#include "actors/judge/read/database.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

void edit_diff(const struct edit *edit, struct document *before, struct document *after,
               struct changes *changes)
{
    if (!before->error && !after->error)
        diff_documents(before, after, &(struct diff_options){edit->file, edit->shape}, changes);
}

/* The longer of their common start and their common end, in whole words. */
static json_t *common_piece(const char *one, const char *other)
{
    size_t size = strlen(one), other_size = strlen(other), start = 0, end = 0;
    while (one[start] && one[start] == other[start])
        start++;
    while (end < MIN(size, other_size) && one[size - 1 - end] == other[other_size - 1 - end])
        end++;
    while (start && !strchr(" \t,=", one[start - 1]))
        start--;
    while (end && !strchr(" \t,", one[size - end]))
        end--;
    return start >= end ? json_bytes(one, start) : json_bytes(one + size - end, end);
}

static bool is_text_unit(enum unit unit)
{
    return unit == UNIT_LINE || unit == UNIT_PARAGRAPH;
}

static void measure_noise(struct edit *edit)
{
    AUTO_CHANGES struct changes noise = {0};
    edit_diff(edit, edit->end, edit->twin, &noise);
    EACH_CHANGE (change, &noise) {
        if (!is_text_unit(change->unit) || change->kind != CHANGE_REPLACED) {
            tally_add(change->before ? edit->noisy_paths : edit->noisy_gaps, change->before_path,
                      1);
            continue;
        }
        const char *text = json_string_value(change->before),
                   *twin = json_string_value(change->after);
        AUTO_FREE char *piece = noise_steady_piece(text);
        json_object_set_new(edit->steady_pieces, text,
                            piece && strstr(twin, piece) ? json_text(piece)
                                                         : common_piece(text, twin));
    }
}

static void guess_noise(struct edit *edit)
{
    json_auto_t *seeded = tally_of(diff_texts(edit->seed, edit->shape));
    EACH_CHANGE (change, &edit->changes) {
        const char *text = is_text_unit(change->unit) ? json_string_value(change->after) : NULL;
        AUTO_FREE char *piece =
            text && !json_object_get(seeded, text) ? noise_steady_piece(text) : NULL;
        if (piece)
            json_object_set_new(edit->steady_pieces, text, json_text(piece));
    }
}

void edit_open(struct edit *edit, struct order *order, const char *file)
{
    *edit = (struct edit){order,
                          file,
                          folder_document(&order->seed, file),
                          folder_document(&order->end, file),
                          order->twin.layer_count ? folder_document(&order->twin, file) : NULL,
                          .noisy_paths = json_object(),
                          .noisy_gaps = json_object(),
                          .steady_pieces = json_object()};
    if (edit->twin && edit->twin->error)
        edit->twin = NULL;
    edit->shape = diff_shape(edit->seed, edit->end, speech_is_of_lines(order->checks, file));
    edit_diff(edit, edit->seed, edit->end, &edit->changes);
    (edit->twin ? measure_noise : guess_noise)(edit);
}

void edit_close(struct edit *edit)
{
    changes_free(&edit->changes);
    json_decref(edit->noisy_paths);
    json_decref(edit->noisy_gaps);
    json_decref(edit->steady_pieces);
}

bool edit_is_noise(const struct edit *edit, const char *path, const char *name, const json_t *value)
{
    if (edit->shape == SHAPE_LINES || edit->shape == SHAPE_PARAGRAPHS) {
        if (json_is_string(value) && json_object_get(edit->steady_pieces, json_string_value(value)))
            return true;
    } else if (edit->shape != SHAPE_SHEETS && edit->shape != SHAPE_PICTURE &&
               (edit->twin ? noise_is_of_time(name, value)
                           : noise_is_generated(name, value) || text_is(name, "id"))) {
        return true;
    }
    for (size_t size = strlen(path) + 1; size--;)
        if ((!path[size] || path[size] == '/') && json_object_getn(edit->noisy_paths, path, size))
            return true;
    return false;
}

bool edit_made_noise(const struct edit *edit, const struct change *change)
{
    const char *name =
        change->unit == UNIT_FIELD ? table_column(change->table, change->column) : change->name;
    if (change->is_upkeep || !change->after)
        return change->is_upkeep || json_object_get(edit->noisy_gaps, change->after_path);
    return edit_is_noise(edit, change->after_path, change->unit == UNIT_ROW ? "" : name,
                         change->after);
}

bool edit_passes(const struct edit *edit, const json_t *checks, const json_t *check)
{
    json_auto_t *task = JSON_OBJECT({"prompt", json_string("trial")},
                                    {"checks", JSON_ARRAY(json_incref((json_t *)check))});
    json_auto_t *normal = task_normalise(task, &(struct error){0});
    struct document *runs[] = {edit->end, edit->twin};
    for (size_t i = 0; normal && i < COUNT_OF(runs) && runs[i]; i++)
        if (order_judge_file(edit->order, checks, check, edit->file, runs[i]).outcome !=
            OUTCOME_PASSED)
            return false;
    return normal;
}

static void visit_below(json_t *node, struct buf *path, const char *name, leaf_fn *visit, void *arg)
{
    const char *key;
    json_t *member;
    EACH_ITEM (member, node) {
        size_t size = pointer_add_index(path, member_at);
        visit_below(member, path, name, visit, arg);
        buf_truncate(path, size);
    }
    json_object_foreach (node, key, member) {
        size_t size = pointer_add_key(path, key);
        if (!xml_is_element(node))
            visit_below(member, path, key, visit, arg);
        else if (!text_is(key, "name"))
            visit_below(member, path, json_get_text(node, "name", ""), visit, arg);
        buf_truncate(path, size);
    }
    bool is_bare = xml_is_element(node) && !json_array_size(xml_children(node)) &&
                   !json_object_size(json_object_get(node, "attributes"));
    if (is_bare || (node && !json_is_array(node) && !json_is_object(node)))
        visit(arg, buf_text(path), name, node);
}

void leaves_visit(json_t *node, const char *path, const char *name, leaf_fn *visit, void *arg)
{
    AUTO_BUF struct buf own = {0};
    buf_add_text(&own, path);
    visit_below(node, &own, name, visit, arg);
}
