/* One task of an export: how its episodes begin, whether its checks tell, and its solution. */
#include "actors/runtime/files/changes.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/files/walk.h"
#include "actors/transfer/task/export.h"
#include "actors/transfer/task/verdict.h"
#include "proto/text.h"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

struct shipment {
    struct export *export;
    const struct capture *capture;
    json_t *task;
    const char *name;
    struct words checked;
    const json_t *end;
    const json_t *start; /* the checkpoint at which its episodes begin */
};

static void limit(const struct shipment *shipment, json_t *text)
{
    json_array_append_new(shipment->export->limitations, text);
}

static bool copy_file(const char *from, const char *file, const char *top, const char *path,
                      struct error *err)
{
    AUTO_FREE char *original = xformat("%s/%s", from, file), *copy = xformat("%s/%s", top, path);
    return walk_make_parents(top, path, err) && tree_writer_copy(original, copy, err);
}

/* A picture to compare with that the bundle lacks is the demonstration's own. */
static bool add_pictures(const struct shipment *shipment, struct error *err)
{
    const struct new_bundle *bundle = &shipment->export->bundle;
    AUTO_FREE char *home = capture_home(shipment->capture, shipment->end);
    json_t *check;
    EACH_ITEM (check, json_object_get(shipment->task, "checks")) {
        const char *like = json_get_text(check, "like", NULL);
        if (like && !file_exists(bundle->fd, like) &&
            !copy_file(home, task_check_file(check), bundle->folder, like, err))
            return error_prefix(err, "checks[%zu].like", check_at);
    }
    return task_file_check(bundle->fd, shipment->task, err);
}

/* A checkpoint has neither the screen's elements nor an answer. */
static bool is_beyond_checkpoints(const json_t *check)
{
    const char *kind = json_get_text(check, "kind", "");
    return text_starts(kind, "element_") || text_is(kind, "answer_equals");
}

/* Gives the results of the checks that did not pass there, by id, as a new object; or NULL. */
static json_t *list_failures(const struct shipment *shipment, const json_t *checkpoint,
                             struct error *err)
{
    AUTO_FREE char *home = capture_home(shipment->capture, checkpoint),
                   *seed = capture_home(shipment->capture, shipment->start);
    json_auto_t *facts = JSON_OBJECT(
        {"screen", JSON_OBJECT(JSON_COPY(checkpoint, "windows"), {"elements", json_array()})});
    const struct trial trial = {shipment->task, home, seed, shipment->export->bundle.folder, home,
                                .facts = facts};
    json_auto_t *verdict = verdict_reach(shipment->capture->order, &trial, err);
    json_t *failures = verdict ? json_object() : NULL, *row;
    EACH_ITEM (row, json_object_get(verdict, "results"))
        if (!json_get_bool(row, "passed") &&
            !is_beyond_checkpoints(
                json_array_get(json_object_get(shipment->task, "checks"), row_at)))
            json_object_set(failures, json_get_text(row, "id", ""), row);
    return failures;
}

/* Where it fails as things are, and an earlier task's work lies between, it begins after that. */
static bool choose_start(struct shipment *shipment, struct error *err)
{
    const json_t *starts[] = {capture_find(shipment->capture, "seed"),
                              capture_span(shipment->capture, shipment->end).base};
    for (size_t i = 0;; i++) {
        shipment->start = starts[i];
        json_auto_t *failures = list_failures(shipment, shipment->end, err);
        if (json_object_size(failures) == 0)
            return failures != NULL;
        const json_t *first = json_object_iter_value(json_object_iter(failures));
        if (starts[i] == starts[1])
            return refuse(err, "its check %s does not pass at the checkpoint %s: %s",
                          json_get_text(first, "id", ""), json_get_text(shipment->end, "name", ""),
                          json_get_text(first, "description", ""));
    }
}

/* The ids of the checks that fail there, decided, of which there must be one. */
static json_t *require_failure(const struct shipment *shipment, const json_t *checkpoint,
                               struct error *err)
{
    json_auto_t *failures = list_failures(shipment, checkpoint, err), *ids = json_array();
    if (!failures)
        return NULL;
    bool may_fail = false;
    json_t *check;
    EACH_ITEM (check, json_object_get(shipment->task, "checks")) {
        const json_t *row = json_object_get(failures, json_get_text(check, "id", ""));
        may_fail |= is_beyond_checkpoints(check);
        if (row && !json_get_bool(row, "undecided"))
            json_array_append(ids, json_object_get(check, "id"));
    }
    if (may_fail && checkpoint == shipment->start)
        limit(shipment, json_format("The checks of %s on elements or an answer were not tried. "
                                    "prove_build_task tries them.",
                                    shipment->name));
    if (json_array_size(ids) > 0 || may_fail)
        return json_incref(ids);
    return error_null(err, ERROR_INVALID_REQUEST,
                      "no check fails at the checkpoint %s%s. Add one that tells it from %s",
                      json_get_text(checkpoint, "name", ""),
                      json_object_size(failures) ? ", but for those that are undecided" : "",
                      json_get_text(shipment->end, "name", ""));
}

static bool is_part_of_start(const struct shipment *shipment, const char *path)
{
    AUTO_FREE char *file = changes_subject(path);
    bool is_later = shipment->start != capture_find(shipment->capture, "seed");
    return !words_contain(&shipment->export->withheld, path) &&
           (task_is_document(file) || words_contain(&shipment->export->consented, path) ||
            (is_later && words_contain(&shipment->checked, file)));
}

/* What the home had then, and the seed lacks, goes into the task's own folder. */
static bool add_files(const struct shipment *shipment, const json_t *checkpoint, struct error *err)
{
    const struct new_bundle *bundle = &shipment->export->bundle;
    AUTO_FREE char *home = capture_home(shipment->capture, checkpoint);
    AUTO_FREE char *folder = xformat(TASK_FOLDER "/%s", shipment->name),
                   *top = xformat("%s/%s", bundle->folder, folder);
    AUTO_WORDS struct words changed = {0};
    if (!file_remove_tree(AT_FDCWD, top, err) || !changes_list(bundle->seed, home, &changed, err))
        return false;
    for (size_t i = 0; i < changed.count; i++) {
        const char *file = changed.items[i];
        AUTO_FREE char *path = xformat("%s/%s", home, file);
        if (!is_part_of_start(shipment, file))
            continue;
        if (!file_exists(AT_FDCWD, path))
            return refuse(
                err,
                "it begins without %s, which the seed has, and a task can only add files. Make a "
                "bundle of that state with save_build_computer, and capture there",
                file);
        if (!copy_file(home, file, top, file, err))
            return false;
        bundle_cover(shipment->export->touched, file);
        JSON_PUT(shipment->task, {"files", json_string(folder)});
    }
    return true;
}

/* A bundle's seed stays as it is for its other tasks, so what was done before the checkpoint seed
 * becomes this one's setup. */
static bool add_beginning(const struct shipment *shipment, struct error *err)
{
    const struct capture *capture = shipment->capture;
    const json_t *signed_in = capture_find(capture, "post-sign-in"); /* which its files stand for */
    const json_t *baseline = signed_in ? signed_in : capture_find(capture, "baseline");
    const json_t *files_of = shipment->start;
    json_auto_t *setup = capture_opening(capture);
    if (!capture_is_of_request(capture) && shipment->start == capture_find(capture, "seed")) {
        const char *other;
        json_auto_t *steps =
            capture_steps(capture, capture_between(baseline, shipment->start), &other);
        if (!other && json_array_extend(setup, steps) == 0)
            files_of = baseline;
        else if (json_array_size(steps) > 0)
            limit(shipment,
                  json_format(
                      "%s has no setup for the steps before its seed, since %s was among them.",
                      shipment->name, other));
    }
    if (json_array_size(setup) > 0 && !json_object_get(shipment->task, "setup"))
        JSON_PUT(shipment->task, {"setup", json_incref(setup)});
    return add_files(shipment, files_of, err);
}

/* Its own steps; or all since the seed, if an earlier task changed a file that it checks. */
static bool choose_span(const struct shipment *shipment, struct span *span, struct error *err)
{
    *span = capture_span(shipment->capture, shipment->end);
    AUTO_FREE char *start = capture_home(shipment->capture, shipment->start),
                   *base = capture_home(shipment->capture, span->base);
    AUTO_WORDS struct words changed = {0};
    if (!changes_list(start, base, &changed, err))
        return false;
    for (size_t i = 0; i < changed.count; i++) {
        AUTO_FREE char *file = changes_subject(changed.items[i]);
        if (words_contain(&shipment->checked, file))
            *span = capture_whole_span(shipment->capture, shipment->end);
    }
    return true;
}

static void add_solution(const struct shipment *shipment, struct span span)
{
    const char *other;
    json_auto_t *steps = capture_steps(shipment->capture, span, &other);
    other = json_array_size(steps) > LIMIT_TASK_STEPS ? "too many steps" : other;
    if (other && !json_object_get(shipment->task, "solution"))
        limit(shipment, json_format("%s has no solution, since its demonstration has %s. Write "
                                    "one, so that it can be proved.",
                                    shipment->name, other));
    json_object_update_missing_new(
        shipment->task,
        JSON_OBJECT({"quiet_ms",
                     json_integer(capture_quiet_ms(shipment->capture, span, &shipment->checked))},
                    JSON_COPY(shipment->capture->state, "screen"),
                    {"solution", other ? NULL : json_incref(steps)}));
}

/* Whatever the task changes, a reset must undo. */
static bool cover_changes(const struct shipment *shipment, struct error *err)
{
    AUTO_FREE char *before = capture_home(shipment->capture, shipment->start),
                   *after = capture_home(shipment->capture, shipment->end);
    AUTO_WORDS struct words changed = {0};
    if (!changes_list(before, after, &changed, err))
        return false;
    words_add_list(&changed, words_list(&shipment->checked));
    for (size_t i = 0; i < changed.count; i++)
        if (task_is_document(changed.items[i]) ||
            words_contain(&shipment->checked, changed.items[i]))
            bundle_cover(shipment->export->touched, changed.items[i]);
    return true;
}

static bool write_task(const struct shipment *shipment, struct error *err)
{
    json_auto_t *document = JSON_OBJECT({"format", json_integer(TASK_FORMAT)});
    JSON_COPY_MEMBERS(document, shipment->task, "name", "prompt", "checks", "readers", "quiet_ms",
                      "files", "screen", "setup", "solution");
    AUTO_FREE char *path = xformat(TASK_FOLDER "/%s.json", shipment->name);
    const struct new_bundle *bundle = &shipment->export->bundle;
    return walk_make_parents(bundle->folder, path, err) &&
           file_write_document(bundle->fd, path, document, err);
}

static json_t *ship(struct shipment *shipment, struct error *err)
{
    for (size_t i = 0; i < shipment->checked.count; i++)
        if (words_contain(&shipment->export->withheld, shipment->checked.items[i]))
            return error_null(err, ERROR_INVALID_REQUEST, "it checks %s, which is withheld",
                              shipment->checked.items[i]);
    if (!add_pictures(shipment, err) || !choose_start(shipment, err))
        return NULL;
    AUTO_FREE char *near_name = xformat("near-%s", shipment->name);
    const json_t *near = capture_find(shipment->capture, near_name);
    json_auto_t *on_start = require_failure(shipment, shipment->start, err);
    json_auto_t *on_near = !on_start ? NULL
                           : near    ? require_failure(shipment, near, err)
                                     : json_array();
    struct span span;
    if (!on_near || !choose_span(shipment, &span, err) || !add_beginning(shipment, err) ||
        !cover_changes(shipment, err))
        return NULL;
    add_solution(shipment, span);
    if (!write_task(shipment, err))
        return NULL;
    return JSON_OBJECT(
        JSON_COPY(shipment->task, "name"),
        {"checks",
         json_integer((json_int_t)json_array_size(json_object_get(shipment->task, "checks")))},
        {"end_checkpoint", json_member(shipment->end, "name")},
        {"failing_on_seed", json_incref(on_start)},
        {"near_checkpoint", json_or_null(json_member(near, "name"))},
        {"failing_on_near", json_incref(on_near)}, JSON_COPY(shipment->task, "quiet_ms"),
        {"solution_steps",
         json_integer((json_int_t)json_array_size(json_object_get(shipment->task, "solution")))});
}

json_t *shipping_add_task(struct export *export, const json_t *given, struct error *err)
{
    json_auto_t *task = task_normalise(json_object_get(given, "task"), err);
    const char *end_name = json_get_text(given, "end_checkpoint", "");
    struct shipment shipment = {export, &export->capture, task, json_get_text(task, "name", NULL),
                                .end = capture_find(&export->capture, end_name)};
    if (!task)
        return error_prefix_null(err, "task");
    if (!shipment.name)
        return error_null(err, ERROR_INVALID_REQUEST,
                          "task: name is required, such as \"add-a-line\"");
    if (json_object_get(task, "files"))
        return error_null(err, ERROR_INVALID_REQUEST,
                          "task: leave files out, since an export sets it");
    if (json_get_int(shipment.end, "index", -1) <=
        json_get_int(capture_find(&export->capture, "seed"), "index", 0))
        return error_null(err, ERROR_INVALID_REQUEST,
                          "the capture has no checkpoint %s after its seed", end_name);
    task_list_files(task, &shipment.checked);
    json_t *row = ship(&shipment, err);
    words_free(&shipment.checked);
    return row;
}
