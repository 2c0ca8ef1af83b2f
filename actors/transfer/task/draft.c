/* The end of a capture: it is played again, to learn what is noise, and the judge drafts checks. */
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/errand.h"
#include "actors/transfer/host.h"
#include "actors/transfer/remote.h"
#include "actors/transfer/task/operations.h"
#include "actors/transfer/task/revision.h"
#include "actors/transfer/task/roles.h"
#include "proto/app/declaration.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define LIMIT_DRAFTED_FILES 64
#define LIMIT_NOTED_CHECK_BYTES 2048

/* As the judge takes them. */
static json_t *choose_files(const struct capture *capture, struct span span, bool *is_cut,
                            struct error *err)
{
    json_t *changes = roles_list_changes(capture, span.base, span.end, err);
    for (size_t i = json_array_size(changes); i-- > 0;) {
        bool is_the_apps = roles_is_the_apps(json_array_get(changes, i));
        if (is_cut && is_the_apps && i >= LIMIT_DRAFTED_FILES)
            *is_cut = true;
        if (!is_the_apps || i >= LIMIT_DRAFTED_FILES)
            json_array_remove(changes, i);
    }
    return changes;
}

static char *twin_home(const json_t *end)
{
    AUTO_FREE char *name = xformat("twin-%s", json_get_text(end, "name", ""));
    return host_scratch(name);
}

/* A stage of a replay: its steps, the files to wait for, and where the home is then kept. */
static json_t *plan_stage(const struct capture *capture, const json_t *from, const json_t *end,
                          const char **other)
{
    struct span span = capture_span(capture, end);
    json_auto_t *changes = choose_files(capture, span, NULL, NULL);
    AUTO_WORDS struct words files = {0}, documents = {0};
    json_t *change;
    EACH_ITEM (change, changes) {
        bool is_document = text_is(json_get_text(change, "role", ""), "document");
        if (change_at < LIMIT_TASK_CHECKS)
            words_add(is_document ? &documents : &files, json_get_text(change, "file", ""));
    }
    const struct words *awaited = documents.count ? &documents : &files;
    AUTO_FREE char *home = twin_home(end);
    return JSON_OBJECT({"steps", capture_steps(capture, capture_between(from, end), other)},
                       {"files", json_from_words(words_list(awaited))},
                       {"quiet_ms", json_integer(capture_quiet_ms(capture, span, awaited))},
                       {"home", json_text(home)});
}

/* Its seed has the secret files, as the checkpoint has. */
static bool write_twin(const struct capture *capture, const json_t *start, const char *folder,
                       struct error *err)
{
    AUTO_BUNDLE struct new_bundle bundle = {0};
    bool written = bundle_begin(&bundle, capture->folder, folder, err) &&
                   capture_seed_bundle(capture, start, &bundle, &(struct words){0}, err);
    for (size_t i = 0; written && i < bundle.apps.count; i++) {
        json_auto_t *declaration = bundle_read_app(&bundle, i, err);
        json_object_del(declaration, "secret_files");
        written = declaration && bundle_write_app(&bundle, i, declaration, err);
    }
    return written;
}

/* From the baseline, so that the app meets all that it met; unless files were put in place since.
 */
static bool replay(const struct capture *capture, struct error *err)
{
    const json_t *seed = capture_find(capture, "seed"), *start = capture_find(capture, "baseline");
    const char *other;
    json_decref(capture_steps(capture, capture_between(start, seed), &other));
    start = other ? seed : start;
    json_auto_t *stages = json_array();
    const json_t *from = start, *end;
    EACH_ITEM (end, capture_checkpoints(capture)) {
        if (end != seed && !capture_is_end(capture, end))
            continue;
        json_auto_t *stage = plan_stage(capture, from, end, &other);
        if (other)
            break;
        json_array_append(stages, stage);
        from = end;
    }
    AUTO_FREE char *folder = host_scratch("twin");
    if (json_array_size(stages) > 1) { /* the first ends at the seed */
        if (!write_twin(capture, start, folder, err))
            return false;
        json_auto_t *played = errand_run(
            ERRAND_PROVER,
            JSON_OBJECT({"op", json_string("replay")}, {"bundle", json_text(folder)},
                        JSON_COPY(capture->order, "provider"), JSON_COPY(capture->state, "screen"),
                        {"opening", capture_opening(capture)}, {"stages", json_incref(stages)}),
            &remote_cancelled, err);
        if (!played)
            return false;
    }
    return !other || error_set(err, ERROR_FAILED, "it has %s, which no step can repeat.", other);
}

static json_t *ask_judge(const struct capture *capture, struct span span, json_t *files,
                         const char *twin, struct error *err)
{
    AUTO_FREE char *seed = capture_home(capture, span.base), *end = capture_home(capture, span.end);
    return errand_run(ERRAND_JUDGE,
                      JSON_OBJECT({"op", json_string("draft")}, {"seed", json_text(seed)},
                                  {"end", json_text(end)}, {"twin", twin ? json_text(twin) : NULL},
                                  {"files", json_incref(files)}),
                      &remote_cancelled, err);
}

static json_t *checks_of(const json_t *draft)
{
    return json_object_get(json_object_get(draft, "task"), "checks");
}

static void note(json_t *draft, const char *code, json_t *message, json_t *checks)
{
    json_array_append_new(
        json_object_get(draft, "notes"),
        JSON_OBJECT({"code", json_string(code)}, {"message", message}, {"checks", checks}));
}

/* A value may be a whole file of settings, which would fill an agent's context. */
static json_t *abridge(json_t *check)
{
    AUTO_FREE char *shown = json_show(check);
    return strlen(shown) <= LIMIT_NOTED_CHECK_BYTES
               ? json_incref(check)
               : JSON_COPY_MEMBERS(JSON_OBJECT({"too_long_to_show", json_true()}), check, "kind",
                                   "file");
}

/* A replay that went astray looks like noise, so what it cost the draft is shown. */
static void note_dropped(json_t *measured, const json_t *plain)
{
    json_auto_t *dropped = json_array();
    json_t *check, *kept;
    EACH_ITEM (check, checks_of(plain)) {
        EACH_ITEM (kept, checks_of(measured))
            if (json_equal(check, kept))
                break;
        if (!kept)
            json_array_append_new(dropped, abridge(check));
    }
    if (json_array_size(dropped) > 0)
        note(measured, "differs_when_replayed",
             json_string("These checks were left out, since the same steps gave another result "
                         "when they were played again. Put back any that the task is about."),
             json_incref(dropped));
}

static json_t *draft_span(const struct capture *capture, struct span span, const char *replay_fault,
                          struct error *err)
{
    bool is_cut = false;
    json_auto_t *files = choose_files(capture, span, &is_cut, err);
    json_auto_t *plain = files ? ask_judge(capture, span, files, NULL, err) : NULL;
    AUTO_FREE char *twin = twin_home(span.end);
    bool has_twin = plain && file_exists(AT_FDCWD, twin);
    json_auto_t *measured = has_twin ? ask_judge(capture, span, files, twin, err) : NULL;
    if (!plain || (has_twin && !measured))
        return NULL;
    json_t *draft = json_array_size(checks_of(measured)) > 0 ? measured : plain;
    if (draft == measured)
        note_dropped(measured, plain);
    else if (json_array_size(checks_of(plain)) > 0)
        note(draft, "not_replayed",
             json_format("Noise was not measured, so a check may expect what differs from run to "
                         "run. The demonstration could not be played again: %s",
                         has_twin ? "its steps gave another result." : replay_fault),
             NULL);
    AUTO_FREE char *twin_start = twin_home(span.base);
    if (!revision_drop_noise(draft, capture, span, twin_start, err))
        return NULL;
    revision_offer_window(draft, span);
    if (is_cut)
        note(draft, "too_many_changes",
             json_format(
                 "Only %d of the changed files were read. Name the app's own in state_paths.",
                 LIMIT_DRAFTED_FILES),
             NULL);
    return json_incref(JSON_PUT(draft, {"seed_checkpoint", json_member(span.base, "name")},
                                {"end_checkpoint", json_member(span.end, "name")},
                                {"withheld_files", json_array()}));
}

static void add_drafts(const struct capture *capture, json_t *result)
{
    struct error fault = {0}, err;
    json_t *later = json_array(), *end;
    JSON_PUT(result, {"draft", json_null()}, {"later_drafts", later});
    if (capture_find(capture, "seed"))
        replay(capture, &fault);
    EACH_ITEM (end, capture_checkpoints(capture)) {
        if (!capture_is_end(capture, end))
            continue;
        bool is_first = text_is(json_get_text(end, "name", ""), "end");
        json_auto_t *row = is_first ? json_incref(result)
                                    : JSON_OBJECT({"end_checkpoint", json_member(end, "name")});
        json_t *draft = draft_span(capture, capture_span(capture, end), fault.text, &err);
        JSON_PUT(row, {"draft", json_or_null(draft)},
                 {"draft_refusal", draft ? NULL : json_text(err.text)});
        json_array_append(later, is_first ? NULL : row);
    }
    if (!capture_is_end(capture, capture_find(capture, "end")))
        JSON_PUT(result, {"draft_refusal",
                          json_string("A draft needs the checkpoint seed, and after it end.")});
}

static json_t *describe_portable(const json_t *files)
{
    json_t *sources = json_array(), *file;
    EACH_ITEM (file, files)
        json_array_append(sources, json_object_get(file, "url"));
    return JSON_OBJECT({"kind", json_string(declaration_portable_kind(json_array_get(files, 0)))},
                       {"name", json_null()}, {"version", json_null()}, {"sources", sources});
}

/* `versions` has a line end, a name, a space and a version for each package. */
static json_t *describe_package(const struct capture *capture, const char *versions)
{
    json_auto_t *portable = declaration_list_portable(capture->declaration);
    if (json_array_size(portable) > 0)
        return describe_portable(portable);
    const json_t *install = json_object_get(capture->declaration, "install");
    json_t *name = json_array_get(json_object_get(json_object_get(install, "packages"), "apt"), 0);
    bool is_file = json_array_size(json_object_get(install, "package_files")) > 0;
    AUTO_FREE char *start = xformat("\n%s ", name && !is_file ? json_string_value(name) : "");
    const char *version = strstr(versions, start);
    json_t *sources = json_array(), *source;
    EACH_ITEM (source, json_object_get(install, is_file ? "package_files" : "sources"))
        json_array_append(sources, json_object_get(source, is_file ? "url" : "apt"));
    return JSON_OBJECT({"kind", json_string(is_file                    ? "package_file"
                                            : json_array_size(sources) ? "apt_repository"
                                                                       : "archive")},
                       {"name", json_or_null(is_file ? NULL : json_incref(name))},
                       {"version", version ? json_bytes(version + strlen(start),
                                                        strcspn(version + strlen(start), "\n"))
                                           : json_null()},
                       {"sources", sources});
}

static json_t *list_limitations(const struct capture *capture)
{
    json_t *limitations = json_array(), *omission;
    if (!capture->lines)
        json_array_append_new(
            limitations, json_string("The steps could not be kept, so no task gets a solution."));
    EACH_ITEM (omission, json_object_get(capture_find(capture, "stop"), "left_out"))
        if (task_is_document(json_get_text(omission, "path", ".")))
            json_array_append_new(limitations, json_format("No checkpoint has %s (%s).",
                                                           json_get_text(omission, "path", ""),
                                                           json_get_text(omission, "reason", "")));
    return limitations;
}

bool draft_run(const json_t *order, json_t *result, struct error *err)
{
    AUTO_CAPTURE struct capture capture;
    if (!capture_open(&capture, order, err))
        return false;
    json_t *checkpoints = json_array(), *checkpoint;
    EACH_ITEM (checkpoint, capture_checkpoints(&capture))
        json_array_append_new(checkpoints,
                              JSON_COPY_MEMBERS(json_object(), checkpoint, "name", "trigger",
                                                "changes", "retained_files"));
    bool was_open = json_array_size(json_object_get(capture_find(&capture, "stop"), "windows")) > 0;
    JSON_PUT(
        result, {"end_reason", json_string(was_open ? "stop_requested" : "application_exited")},
        {"checkpoints", checkpoints},
        {"package", describe_package(&capture, json_get_text(json_object_get(order, "arguments"),
                                                             "versions", ""))},
        {"limitations", list_limitations(&capture)});
    add_drafts(&capture, result);
    if (remote_cancelled)
        return error_set(err, ERROR_CANCELLED, "it was cancelled");
    JSON_PUT(capture.state, {"result", json_incref(result)});
    return capture_store(&capture, err);
}
