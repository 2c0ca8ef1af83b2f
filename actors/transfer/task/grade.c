/* Fetches what a grade reads, as of one moment, and finds the seed to compare it with. */
#include <stdio.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/files/walk.h"
#include "actors/transfer/copy.h"
#include "actors/transfer/host.h"
#include "actors/transfer/task/capture.h"
#include "actors/transfer/task/operations.h"
#include "actors/transfer/task/verdict.h"

static enum walk_step name_document(void *files, const struct walk_entry *entry,
                                    UNUSED struct error *err)
{
    if (!task_is_document(entry->path))
        return WALK_SKIP;
    if (S_ISREG(entry->status.st_mode))
        json_array_append_new(files, json_text(entry->path));
    return WALK_ON;
}

/* The files as the task's setup left them; for a draft, the capture's seed; or else the bundle's.
 * The caller frees it. */
static char *find_seed(const json_t *order, json_t *graded, struct error *err)
{
    const json_t *arguments = json_object_get(order, "arguments");
    AUTO_FREE char *seed = xformat("%s/" STARTED_TASK_SEED, json_get_text(order, "folder", ""));
    bool is_started = json_get_bool(arguments, "is_started");
    if (is_started && file_exists(AT_FDCWD, seed))
        return TAKE(seed);
    AUTO_CAPTURE struct capture capture;
    const json_t *marked =
        capture_open(&capture, order, NULL) ? capture_find(&capture, "seed") : NULL;
    free(TAKE(seed));
    if (marked && !is_started && json_get_bool(arguments, "is_inline")) {
        seed = capture_home(&capture, marked);
        bool named = !json_get_bool(graded, "documents") ||
                     walk_tree(seed, "", name_document, json_object_get(graded, "files"), err);
        return named ? TAKE(seed) : NULL;
    }
    if (capture_is_of_request(&capture))
        return error_null(err, ERROR_INVALID_REQUEST,
                          "rest_unchanged compares with a seed, and this computer has none. Start "
                          "it from a bundle, or mark the checkpoint seed in a capture");
    seed = host_scratch("seed");
    json_auto_t *fetched = copy_fetch("seeded", graded, seed, NULL, err);
    return fetched ? TAKE(seed) : NULL;
}

static json_t *grade(const json_t *order, struct error *err)
{
    const json_t *arguments = json_object_get(order, "arguments");
    json_t *task = json_object_get(arguments, "task");
    json_auto_t *graded = task_file_name_graded(task);
    AUTO_FREE char *seed = NULL, *home = host_scratch("home"), *whole = host_scratch("whole");
    if (verdict_needs(task, "rest_unchanged") && !(seed = find_seed(order, graded, err)))
        return NULL;
    json_auto_t *fetched = copy_fetch("graded", graded, home, NULL, err);
    if (!fetched)
        return NULL;
    /* A home that is too large to copy is the episode's own doing. */
    json_auto_t *all = verdict_needs(task, "command")
                           ? copy_fetch("snapshot", NULL, whole, NULL, err)
                           : json_null();
    if (!all && err->code != ERROR_INVALID_REQUEST && err->code != ERROR_RESOURCE)
        return NULL;
    AUTO_FREE char *bundle = xformat("%s/bundle", json_get_text(order, "folder", ""));
    json_auto_t *facts = JSON_OBJECT(JSON_COPY(arguments, "answer"), JSON_COPY(arguments, "screen"),
                                     JSON_COPY(fetched, "unreadable"));
    return verdict_reach(
        order, &(struct trial){task, home, seed, bundle, all ? whole : NULL, err->text, facts},
        err);
}

bool grade_run(const json_t *order, json_t *result, struct error *err)
{
    return json_object_update_new(result, grade(order, err)) == 0 ||
           error_prefix(err, "There is no grade");
}

bool set_up_run(const json_t *order, UNUSED json_t *result, struct error *err)
{
    AUTO_FREE char *draft = host_scratch("seed");
    AUTO_FREE char *seed = xformat("%s/" STARTED_TASK_SEED, json_get_text(order, "folder", ""));
    json_auto_t *fetched =
        copy_fetch("graded", json_object_get(order, "arguments"), draft, NULL, err);
    return fetched && (rename(draft, seed) == 0 || error_errno(err, "write %s", seed));
}
