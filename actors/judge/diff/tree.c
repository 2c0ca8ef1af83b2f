/* Compares JSON, key files, settings and XML. */
#include "actors/judge/diff/align.h"
#include "actors/judge/diff/noise.h"
#include "actors/judge/diff/walk.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define LOOKAHEAD 64 /* how far a changed member's new form is looked for */

struct place {
    const char *name, *outer_name;
    const json_t *element; /* the XML element whose attribute this is */
    bool in_list;
};

static void diff_value(struct walk *walk, json_t *before, json_t *after, struct place place);

static bool is_upkeep(const struct walk *walk, const json_t *before, const json_t *after,
                      struct place place)
{
    if (place.element &&
        noise_is_editors_attribute(
            place.element, place.name, before,
            text_starts(strstr(walk->after_path.data, "/root"), "/root/attributes/")))
        return true;
    if (!task_is_document(walk->options->file) &&
        noise_is_view_state(place.outer_name, place.name, after ? after : before))
        return true;
    return after && noise_is_bookkeeping(place.name, after) &&
           (!before || noise_is_bookkeeping(place.name, before));
}

static void note(struct walk *walk, json_t *before, json_t *after, struct place place)
{
    walk_note(walk, (struct change){.unit = UNIT_VALUE,
                                    .before = before,
                                    .after = after,
                                    .name = place.name,
                                    .in_list = place.in_list,
                                    .is_upkeep = is_upkeep(walk, before, after, place)});
}

static void diff_objects(struct walk *walk, json_t *before, json_t *after, struct place place)
{
    const char *key;
    json_t *member;
    for (int pass = 0; pass < 2; pass++)
        json_object_foreach (pass ? before : after, key, member) {
            if (pass && json_object_get(after, key))
                continue;
            struct step step = walk_to_key(walk, key);
            diff_value(walk, json_object_get(before, key), json_object_get(after, key),
                       (struct place){key, place.name, place.element});
            walk_back(walk, step);
        }
}

static size_t count_same_members(json_t *one, const json_t *other)
{
    size_t count = 0;
    const char *key;
    json_t *member;
    json_object_foreach (one, key, member)
        count += value_same(member, json_object_get(other, key));
    return count;
}

/* 0 if one cannot be a changed form of the other. */
static size_t likeness(json_t *one, const json_t *other)
{
    if (xml_is_element(one) && xml_is_element(other)) {
        json_t *first = json_object_get(one, "attributes");
        const json_t *second = json_object_get(other, "attributes");
        const char *id = json_get_text(first, "id", NULL);
        size_t same = count_same_members(first, second);
        /* A new element may get another id in each run. */
        bool is_another = id && !text_is(json_get_text(second, "id", id), id) &&
                          same + 1 < json_object_size(first);
        if (is_another || !json_equal(json_object_get(one, "name"), json_object_get(other, "name")))
            return 0;
        return count_same_members(one, other) + same;
    }
    if (json_is_object(one) != json_is_object(other) || json_is_array(one) != json_is_array(other))
        return 0;
    return 1 + count_same_members(one, other);
}

struct lists {
    json_t *before, *after;
    size_t i, k;
    struct place place;
};

static bool is_gone(struct walk *walk, size_t index)
{
    struct step step = walk_to_index(walk, index, 0);
    bool gone = walk->options->gone && words_contain(walk->options->gone, walk->before_path.data);
    walk_back(walk, step);
    return gone;
}

/* Compares the next member of either list, or of both, and moves on. */
static void take(struct walk *walk, struct lists *lists, bool from_before, bool from_after)
{
    struct step step = walk_to_index(walk, lists->i, lists->k);
    diff_value(walk, from_before ? json_array_get(lists->before, lists->i++) : NULL,
               from_after ? json_array_get(lists->after, lists->k++) : NULL, lists->place);
    walk_back(walk, step);
}

/* The new form of the next member of `before`, unless a later member has a better claim to it. */
static size_t find_new_form(const struct lists *lists, size_t before_end, size_t after_end)
{
    size_t best = ALIGN_NONE, best_likeness = 0;
    for (size_t k = lists->k; k < MIN(after_end, lists->k + LOOKAHEAD); k++) {
        size_t like =
            likeness(json_array_get(lists->before, lists->i), json_array_get(lists->after, k));
        if (like > best_likeness) {
            best = k;
            best_likeness = like;
        }
    }
    for (size_t i = lists->i + 1; best_likeness && i < MIN(before_end, lists->i + LOOKAHEAD); i++)
        if (likeness(json_array_get(lists->before, i), json_array_get(lists->after, best)) >
            best_likeness)
            return ALIGN_NONE;
    return best;
}

static void diff_gap(struct walk *walk, struct lists *lists, size_t before_end, size_t after_end)
{
    while (lists->i < before_end) {
        size_t form =
            is_gone(walk, lists->i) ? ALIGN_NONE : find_new_form(lists, before_end, after_end);
        while (form != ALIGN_NONE && lists->k < form)
            take(walk, lists, false, true);
        take(walk, lists, true, form != ALIGN_NONE);
    }
    while (lists->k < after_end)
        take(walk, lists, false, true);
}

static void diff_arrays(struct walk *walk, json_t *before, json_t *after, struct place place)
{
    struct lists lists = {before, after, .place = {place.name, place.outer_name, .in_list = true}};
    AUTO_FREE size_t *matches = align_lists(before, after);
    for (size_t i = 0; i < json_array_size(before); i++)
        if (matches[i] != ALIGN_NONE) {
            diff_gap(walk, &lists, i, matches[i]);
            lists.i++;
            lists.k++;
        }
    diff_gap(walk, &lists, json_array_size(before), json_array_size(after));
}

static void diff_elements(struct walk *walk, json_t *before, json_t *after)
{
    const char *name = json_get_text(after, "name", "");
    struct step step = walk_to_key(walk, "attributes");
    diff_objects(walk, json_object_get(before, "attributes"), json_object_get(after, "attributes"),
                 (struct place){.name = name, .element = after});
    walk_back(walk, step);
    step = walk_to_key(walk, "children");
    diff_arrays(walk, xml_children(before), xml_children(after), (struct place){.name = name});
    walk_back(walk, step);
}

static void diff_value(struct walk *walk, json_t *before, json_t *after, struct place place)
{
    if (value_same(before, after))
        return;
    size_t first = walk->changes->count;
    /* What is new under a key is listed piece by piece, so that a check of one excuses no other. */
    bool is_new = !before && !place.in_list;
    if (xml_is_element(before) || xml_is_element(after)) {
        place.in_list = true;
        if (xml_is_element(before) && xml_is_element(after) &&
            json_equal(json_object_get(before, "name"), json_object_get(after, "name")))
            diff_elements(walk, before, after);
        else
            note(walk, before, after, place);
    } else if (json_is_object(after) &&
               (json_is_object(before) || (is_new && json_object_size(after)))) {
        diff_objects(walk, before, after, place);
    } else if (json_is_array(after) &&
               (json_is_array(before) || (is_new && json_array_size(after)))) {
        diff_arrays(walk, before, after, place);
    } else {
        note(walk, before, after, place);
    }
    if (noise_is_editors_element(after ? after : before) &&
        (!before || noise_is_editors_element(before)))
        for (; first < walk->changes->count; first++)
            walk->changes->items[first].is_upkeep = true;
}

void diff_tree(struct walk *walk, json_t *before, json_t *after, const char *name)
{
    diff_value(walk, before, after, (struct place){name, ""});
}
