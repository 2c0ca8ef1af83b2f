/* carrelctl import: writes out the translation of a bundle that REA exported. */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>

#include "actors/helper/commands.h"
#include "actors/helper/progress.h"
#include "actors/helper/scratch_plan.h"
#include "actors/helper/task_commands.h"
#include "actors/runtime/files/draft.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/terminal/terminal.h"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

/* The folder appears whole or not at all. rename() replaces only an empty one. */
static bool publish(const struct plan *plan, const char *folder, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(folder), *note = xformat("%s/" DRAFT_NOTE, plan->folder);
    AUTO_FREE char *parent = realpath(dirname(copy), NULL);
    if (!parent)
        return error_errno(err, "find the folder that is to hold %s", folder);
    AUTO_FREE char *draft = draft_make(parent, note, err);
    if (!draft)
        return false;
    AUTO_FREE char *whole = xformat("%s/bundle", draft);
    bool written = tree_writer_copy(plan->bundle.translation, whole, err);
    if (written && rename(whole, folder) < 0)
        written = errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR || errno == EBUSY
                      ? refuse(err, "%s exists. Name a new or empty folder.", folder)
                      : error_errno(err, "make %s", folder);
    draft_discard(note, NULL);
    return written;
}

static bool import_to(const struct plan *plan, const struct invocation *invocation,
                      struct error *err)
{
    const struct bundle *bundle = &plan->bundle;
    if (!bundle->translation)
        return refuse(err, "%s %s", invocation->operand,
                      bundle->foreign_path
                          ? "is agentenv's, but no export of REA's, so only its Python can "
                            "declare it. Write its app.json by hand."
                          : "is in carrel's format already. Start it as it is.");
    AUTO_FREE char *folder = places_expand(invocation->second_operand);
    if (!task_commands_check(plan, err) || !publish(plan, folder, err))
        return false;
    progress_end(true);
    for (size_t i = 0; i < bundle->warnings.count; i++)
        log_line("warning: %s", bundle->warnings.items[i]);
    const char *const *tasks = words_list(&bundle->task_names);
    json_auto_t *report = JSON_OBJECT({"directory", json_text(folder)},
                                      {"environment", json_text(bundle->apps[0].name)},
                                      {"tasks", json_from_words(tasks)},
                                      {"warnings", json_from_words(words_list(&bundle->warnings))});
    AUTO_FREE char *listed = words_join(tasks, " ");
    if (invocation->json)
        terminal_print_json(report);
    else
        terminal_print(TONE_PLAIN, "Wrote %s, with the app %s.\nTasks: %s\n", folder,
                       bundle->apps[0].name, *listed ? listed : "none");
    return true;
}

int command_import(const struct invocation *invocation)
{
    struct error err;
    json_auto_t *given =
        JSON_PUT(plan_to_read(invocation->operand), {"keep_translation", json_true()});
    if (with_plan(given, import_to, invocation, &err))
        return EXIT_SUCCESS;
    log_line("%s", err.text);
    return EXIT_FAILURE;
}
