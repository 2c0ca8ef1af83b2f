/* The op "draft". */
#include "actors/judge/author/suggest.h"
#include "actors/judge/author/summary.h"
#include "actors/judge/check/rest.h"
#include "actors/judge/pointer.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_DRAFT_VALUES_BYTES (24 * KIB)
#define LIMIT_WHOLE_STATE_BYTES (4 * KIB)
#define DEEPEST_BROAD_CHECK 9
#define GUARDED_NEIGHBOURS 2

struct draft {
    struct order *order;
    json_t *checks, *guards, *notes;
    struct words guarded; /* the documents whose rest is as in the seed */
};

static void note(struct draft *draft, const char *code, const char *file, const char *message)
{
    json_array_append_new(draft->notes, JSON_OBJECT({"code", json_string(code)},
                                                    {"file", file ? json_text(file) : NULL},
                                                    {"message", json_text(message)}));
}

static json_t *new_rest_check(const char *file)
{
    return JSON_OBJECT({"kind", json_string("rest_unchanged")},
                       {"file", file ? json_text(file) : NULL});
}

static bool leave_no_rest(const struct edit *edit, const json_t *checks)
{
    json_auto_t *rest = new_rest_check(edit->file);
    return checks && edit_passes(edit, checks, rest);
}

/* The closest checks that speak of the whole edit, or NULL. */
static json_t *choose_complete(struct suggestion *suggestion)
{
    if (!suggestion->is_cut && leave_no_rest(suggestion->edit, suggestion->checks))
        return json_incref(suggestion->checks);
    bool has_texts = suggestion->shape == SHAPE_LINES || suggestion->shape == SHAPE_PARAGRAPHS;
    for (int depth = has_texts ? 1 : DEEPEST_BROAD_CHECK; depth > 0; depth--) {
        json_auto_t *broad = suggest_broadly(suggestion, depth);
        if (leave_no_rest(suggestion->edit, broad)) {
            suggestion->by_position = true;
            return json_incref(broad);
        }
    }
    return NULL;
}

/* No task is about all of an app's many settings. */
static json_t *choose_complete_state(struct suggestion *suggestion)
{
    bool was_by_position = suggestion->by_position;
    json_auto_t *complete = suggestion->is_cut ? choose_complete(suggestion) : NULL;
    AUTO_FREE char *shown = complete ? json_show(complete) : NULL;
    if (shown && strlen(shown) <= LIMIT_WHOLE_STATE_BYTES)
        return json_incref(complete);
    suggestion->by_position = was_by_position;
    return NULL;
}

static bool is_about_looks(const struct edit *edit, const struct change *change)
{
    const char *rest = change->after_path;
    free(pointer_take(&rest));
    free(pointer_take(&rest));
    AUTO_FREE char *name_path =
        xformat("%.*s/name", (int)(rest - change->after_path), change->after_path);
    const char *entry = json_string_value(pointer_get(document_view(edit->end), name_path));
    return entry && *rest && !strstr(change->name ? change->name : "", "rsid") &&
           (name_is_among(entry, "content.xml word/document.xml xl/styles.xml ") ||
            text_starts(entry, "ppt/slides/slide"));
}

/* An office file whose content is the same may have a new look, which only its XML shows. */
static json_t *suggest_looks(const struct edit *edit, size_t room)
{
    struct edit of_xml = *edit;
    of_xml.shape = SHAPE_ARCHIVE;
    AUTO_CHANGES struct changes changes = {0};
    edit_diff(&of_xml, edit->seed, edit->end, &changes);
    EACH_CHANGE (change, &changes)
        changes.items[change - changes.items].is_upkeep |= !is_about_looks(edit, change);
    AUTO_SUGGESTION struct suggestion suggestion = {&of_xml, edit->seed, &changes, SHAPE_ARCHIVE,
                                                    room};
    suggest_closely(&suggestion);
    return suggestion.is_cut ? json_array() : json_incref(suggestion.checks);
}

/* The lines or paragraphs beside the first change, if each is there just once, before and after. */
static void add_guards(struct draft *draft, const struct edit *edit)
{
    const json_t *texts = diff_texts(edit->end, edit->shape);
    const char *index =
        edit->changes.count ? strrchr(edit->changes.items[0].after_path, '/') : NULL;
    json_auto_t *before = tally_of(diff_texts(edit->seed, edit->shape)), *after = tally_of(texts);
    json_auto_t *neighbours = json_array();
    size_t middle = index ? strtoul(index + 1, NULL, 10) : 0;
    for (size_t i = 0;
         i <= 2 * json_array_size(texts) && json_array_size(neighbours) < GUARDED_NEIGHBOURS; i++) {
        json_t *text = json_array_get(texts, i % 2 ? middle - (i + 1) / 2 : middle + i / 2);
        const char *key = json_string_value(text);
        if (key && key[strspn(key, BLANKS)] && json_get_int(before, key, 0) == 1 &&
            json_get_int(after, key, 0) == 1)
            json_array_append(neighbours, text);
    }
    struct suggestion guards = {edit, .room = SIZE_MAX, .checks = draft->guards};
    json_t *text;
    if (edit->shape == SHAPE_LINES)
        SUGGEST(&guards, "lines_present", {"lines", json_incref(neighbours)});
    else
        EACH_ITEM (text, neighbours)
            SUGGEST(&guards, "paragraph_present", {"text", json_incref(text)});
}

static void note_doubts(struct draft *draft, const struct suggestion *suggestion, size_t count)
{
    const struct edit *edit = suggestion->edit;
    if (!count && suggestion->noisy_paths.count)
        note(draft, "view_state_only", edit->file,
             "All that changed in it is upkeep, or differs from run to run, so it has no check.");
    else if (!count || (edit->shape == SHAPE_BYTES && edit->end->shape != SHAPE_ABSENT))
        note(draft, "uncheckable_changes", edit->file,
             "No check can tell what it now holds. Add a reader for it, or save it in another "
             "format.");
    if (count && suggestion->by_position)
        note(draft, "by_position", edit->file,
             "A check finds a value by its position, or expects a whole list, so a right result in "
             "another order fails.");
    if (suggestion->has_noisy_lines)
        note(draft, "volatile_lines", edit->file,
             "Some of its text differs from run to run, so only the steady part can be checked.");
    if (edit->shape == SHAPE_PICTURE)
        note(draft, "exact_pixels", edit->file,
             "Only a check of /picture/sha256 looks at the pixels, and it allows no difference. To "
             "allow some, give image_matches a picture of the bundle as \"like\" instead.");
}

static void draft_file(struct draft *draft, const char *file, bool is_document, size_t room)
{
    AUTO_EDIT struct edit edit;
    edit_open(&edit, draft->order, file);
    if (edit.seed->error || edit.end->error) {
        note(draft, "unreadable_view", file, edit.end->error ? edit.end->error : edit.seed->error);
        return;
    }
    if (!edit.changes.count) {
        json_auto_t *looks = edit.end->zip.count ? suggest_looks(&edit, room) : NULL;
        json_array_extend(draft->checks, looks);
        if (json_array_size(looks))
            note(draft, "layout", file,
                 "Its content is the same, so its checks point into its XML.");
        return;
    }
    AUTO_SUGGESTION struct suggestion suggestion = {&edit, edit.seed, &edit.changes, edit.shape,
                                                    room};
    suggest_closely(&suggestion);
    json_auto_t *complete =
        is_document ? choose_complete(&suggestion) : choose_complete_state(&suggestion);
    json_t *chosen = complete ? complete : suggestion.checks;
    json_array_extend(draft->checks, chosen);
    note_doubts(draft, &suggestion, json_array_size(chosen));
    add_guards(draft, &edit);
    if (is_document && complete)
        words_add(&draft->guarded, file);
    else if (is_document)
        note(draft, "unguarded", file,
             "The checks do not speak of all that changed in it, so rest_unchanged would fail.");
}

static const char *role_of(const struct order *order, const char *file)
{
    json_t *given;
    EACH_ITEM (given, json_object_get(order->given, "files"))
        if (text_is(json_get_text(given, "file", NULL), file))
            return json_get_text(given, "role", "document");
    return "document";
}

static void draft_role(struct draft *draft, const char *role)
{
    AUTO_WORDS struct words files = {0};
    for (size_t i = 0; i < draft->order->files.count; i++)
        if (text_is(role_of(draft->order, draft->order->files.items[i]), role))
            words_add(&files, draft->order->files.items[i]);
    bool is_document = text_is(role, "document");
    for (size_t i = 0; i < files.count; i++) {
        /* One is kept for rest_unchanged, and one more for each file that may need its own. */
        size_t taken = json_array_size(draft->checks) + 1 + MIN(files.count, LIMIT_TASK_CHECKS / 4);
        size_t left = LIMIT_TASK_CHECKS - MIN(taken, LIMIT_TASK_CHECKS);
        if (left)
            draft_file(draft, files.items[i], is_document,
                       MAX(1, MIN(left / (files.count - i), LIMIT_SUGGESTED_CHECKS)));
        else
            note(draft, "too_many_changes", files.items[i], "A task has no room for more checks.");
    }
}

static bool add_rest_checks(struct draft *draft, struct error *err)
{
    struct order *order = draft->order;
    struct verdict on_end, on_twin = {OUTCOME_PASSED};
    if (!rest_of_documents(draft->checks, &order->seed, &order->end, &on_end, err) ||
        (order->twin.layer_count &&
         !rest_of_documents(draft->checks, &order->seed, &order->twin, &on_twin, err)))
        return false;
    bool guards_all = on_end.outcome == OUTCOME_PASSED && on_twin.outcome == OUTCOME_PASSED;
    if (guards_all)
        json_array_append_new(draft->checks, new_rest_check(NULL));
    else
        note(draft, "unguarded", NULL,
             on_end.outcome == OUTCOME_PASSED ? on_twin.text : on_end.text);
    for (size_t i = 0; i < draft->guarded.count; i++) {
        const char *file = draft->guarded.items[i];
        bool is_guarded = guards_all && task_is_document(file) &&
                          folder_document(&order->seed, file)->shape != SHAPE_ABSENT;
        if (!is_guarded && json_array_size(draft->checks) < LIMIT_TASK_CHECKS)
            json_array_append_new(draft->checks, new_rest_check(file));
    }
    return true;
}

/* Drops the checks unless one fails on the seed: a task that is done at its start is worthless. */
static bool keep_if_telling(struct draft *draft)
{
    json_t *check;
    EACH_ITEM (check, draft->checks) {
        const char *file = task_check_file(check);
        if (order_judge_file(draft->order, NULL, check, file,
                             folder_document(&draft->order->seed, file))
                .outcome == OUTCOME_FAILED)
            return true;
    }
    json_array_clear(draft->checks);
    return false;
}

static json_t *summarise_files(struct order *order)
{
    json_t *files = json_array();
    size_t bytes_left = LIMIT_DRAFT_VALUES_BYTES;
    for (size_t i = 0; i < order->files.count; i++) {
        AUTO_EDIT struct edit edit;
        edit_open(&edit, order, order->files.items[i]);
        json_array_append_new(files, summarise_edit(&edit, role_of(order, edit.file), &bytes_left));
    }
    return files;
}

json_t *serve_draft(struct order *order, struct error *err)
{
    json_auto_t *checks = json_array(), *guards = json_array(), *notes = json_array();
    struct draft draft = {order, checks, guards, notes};
    draft_role(&draft, "document");
    if (!keep_if_telling(&draft)) {
        draft_role(&draft, "application_state");
        if (keep_if_telling(&draft))
            note(&draft, "no_document", NULL,
                 "No document has a change that can be checked, so the checks are of the app's "
                 "state.");
        else
            note(&draft, "no_change", NULL, "Nothing changed that a check can tell from the seed.");
    }
    bool is_whole = !json_array_size(checks) || add_rest_checks(&draft, err);
    words_free(&draft.guarded);
    if (!is_whole)
        return NULL;
    json_t *task = JSON_OBJECT(
        {"name", json_string("change")},
        {"prompt", json_string(TASK_DRAFT_MARK " say what to do, as you would to a colleague.")},
        {"checks", json_incref(checks)});
    return JSON_OBJECT({"files", summarise_files(order)}, {"task", task},
                       {"guards", json_incref(guards)}, {"notes", json_incref(notes)});
}
