#include "actors/transfer/task/verdict.h"

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/process/errand.h"
#include "actors/transfer/bundle.h"
#include "actors/transfer/host.h"
#include "actors/transfer/remote.h"
#include "proto/text.h"

bool verdict_needs(const json_t *task, const char *kind)
{
    json_t *check;
    EACH_ITEM (check, json_object_get(task, "checks"))
        if (text_is(json_get_text(check, "kind", ""), kind))
            break;
    return check != NULL;
}

/* No app opens. Without the home, nothing runs that might need it. */
static bool write_bundle(const json_t *order, const char *folder, const char *home,
                         struct error *err)
{
    AUTO_BUNDLE struct new_bundle bundle = {0};
    if (!file_remove_tree(AT_FDCWD, folder, err) ||
        !bundle_begin(&bundle, json_get_text(order, "folder", ""), folder, err) ||
        (home &&
         !(tree_writer_copy(home, bundle.seed, err) && bundle_settle_seed(&bundle, NULL, err))))
        return false;
    for (size_t i = 0; i < bundle.apps.count; i++) {
        json_auto_t *declaration = bundle_read_app(&bundle, i, err);
        json_object_del(declaration, "from_request");
        json_object_del(declaration, "ready_checks");
        json_object_del(declaration, "secret_files");
        JSON_PUT(json_object_get(declaration, "launch"), {"at", json_string("demand")});
        if (!home)
            json_object_del(json_object_get(declaration, "install"), "services");
        if (!declaration || !bundle_write_app(&bundle, i, declaration, err))
            return false;
    }
    return true;
}

/* Takes `more`. */
static json_t *run_apart(const json_t *order, const char *what, const char *home, json_t *more,
                         struct error *err)
{
    AUTO_FREE char *folder = host_scratch(what);
    json_auto_t *asked = JSON_PUT(more, {"op", json_string(what)}, {"bundle", json_text(folder)},
                                  JSON_COPY(order, "provider"));
    json_auto_t *answer =
        write_bundle(order, folder, home, err)
            ? errand_run(ERRAND_PROVER, json_incref(asked), &remote_cancelled, err)
            : NULL;
    return answer ? json_member(answer, what)
                  : error_prefix_null(err, "the computer for its %s failed", what);
}

static json_t *run_commands(const json_t *order, const struct trial *trial, struct error *err)
{
    json_t *commands = json_object(), *check;
    EACH_ITEM (check, json_object_get(trial->task, "checks"))
        if (json_object_get(check, "argv"))
            JSON_PUT(commands,
                     {json_get_text(check, "id", ""),
                      trial->whole_home ? json_member(check, "argv")
                                        : JSON_OBJECT({"error", json_text(trial->fault)})});
    return trial->whole_home ? run_apart(order, "commands", trial->whole_home,
                                         JSON_OBJECT({"commands", commands}), err)
                             : commands;
}

json_t *verdict_reach(const json_t *order, const struct trial *trial, struct error *err)
{
    json_auto_t *asked =
        JSON_OBJECT({"op", json_string("grade")}, {"task", json_incref(trial->task)},
                    {"home", json_text(trial->home)}, {"seed", json_text(trial->seed)},
                    {"bundle", json_text(trial->bundle)});
    json_object_update(asked, trial->facts);
    if (verdict_needs(trial->task, "command") &&
        json_object_set_new(asked, "commands", run_commands(order, trial, err)) < 0)
        return NULL;
    if (json_array_size(json_object_get(trial->task, "readers")) > 0 &&
        json_object_set_new(
            asked, "readers",
            run_apart(order, "readers", NULL,
                      JSON_OBJECT(JSON_COPY(trial->task, "readers"), JSON_COPY(asked, "home")),
                      err)) < 0)
        return NULL;
    return errand_run(ERRAND_JUDGE, json_incref(asked), &remote_cancelled, err);
}
