/* The commands that do a part of a start ahead of time: check and prepare. */
#include <stdio.h>
#include <sys/stat.h>

#include "actors/helper/commands.h"
#include "actors/helper/fork/digest.h"
#include "actors/helper/image/recipe.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/progress.h"
#include "actors/helper/provider.h"
#include "actors/helper/scratch_plan.h"
#include "actors/helper/task_commands.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/terminal/table.h"
#include "proto/app/declaration.h"
#include "proto/app/document.h"
#include "proto/text.h"

static char *joined(const json_t *list)
{
    AUTO_WORDS struct words words = {0};
    json_to_words(list, &words);
    return words.count ? words_join(words_list(&words), " ") : xstrdup("-");
}

static void print_apps(const struct plan *plan)
{
    static const struct column columns[] = {{"APP"}, {"LAUNCH"}, {"SEED"}, {"PATHS"}, {"PACKAGES"}};
    struct table table = {TABLE_OF(columns)};
    for (const struct app *app = plan->bundle.apps; app < plan->bundle.apps + plan->bundle.count;
         app++) {
        const json_t *install = json_object_get(app->declaration, "install");
        AUTO_FREE char *paths = joined(json_object_get(app->declaration, "paths"));
        AUTO_FREE char *packages =
            joined(json_object_get(json_object_get(install, "packages"), "apt"));
        const json_t *launch = json_object_get(app->declaration, "launch");
        table_add(&table, TONE_PLAIN, "%s", app->name);
        table_add(&table, TONE_PLAIN, "%s", json_get_text(launch, "at", "-"));
        table_add(&table, TONE_PLAIN, "%s", app->seed_bytes ? "yes" : "-");
        table_add(&table, TONE_PLAIN, "%s", paths);
        table_add(&table, TONE_PLAIN, "%s", packages);
    }
    table_flush(&table);
    AUTO_FREE char *tasks = words_join(words_list(&plan->bundle.task_names), " ");
    if (*tasks)
        printf("\nTasks: %s\n", tasks);
    printf("\nThe bundle is valid, and runs on %s.\n", plan->base->name);
}

static bool report_bundle(const struct plan *plan, const struct invocation *invocation,
                          struct error *err)
{
    if (plan->bundle.foreign_path)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "This is an agentenv bundle. Check it with `agent-env run --dry-run`.");
    struct recipe recipe;
    bool buildable = recipe_make(&recipe, plan, err);
    recipe_free(&recipe);
    if (!buildable || !task_commands_check(plan, err))
        return false;
    AUTO_WORDS struct words warnings = {0};
    words_add_list(&warnings, words_list(&plan->bundle.warnings));
    progress_end(true);
    for (size_t i = 0; i < plan->bundle.ignored_steps.count; i++)
        words_format(&warnings, BUNDLE_TASK ": the step %s, is ignored. Tasks belong in checks/.",
                     plan->bundle.ignored_steps.items[i]);
    if (!invocation->json) {
        for (size_t i = 0; i < warnings.count; i++)
            log_line("warning: %s", warnings.items[i]);
        print_apps(plan);
        return true;
    }
    json_t *apps = json_array();
    for (size_t i = 0; i < plan->bundle.count; i++)
        json_array_append_new(
            apps, JSON_OBJECT({"name", json_text(plan->bundle.apps[i].name)},
                              {"declaration", json_incref(plan->bundle.apps[i].declaration)}));
    json_auto_t *report =
        JSON_OBJECT({"valid", json_true()}, {"base", json_text(plan->base->name)}, {"apps", apps},
                    {"tasks", json_from_words(words_list(&plan->bundle.task_names))},
                    {"warnings", json_from_words(words_list(&warnings))});
    terminal_print_json(report);
    return true;
}

int command_check(const struct invocation *invocation)
{
    struct error err;
    json_auto_t *given = plan_to_read(invocation->operand);
    if (with_plan(given, report_bundle, invocation, &err))
        return EXIT_SUCCESS;
    json_auto_t *report = JSON_OBJECT({"valid", json_false()}, {"error", json_text(err.text)});
    if (invocation->json)
        terminal_print_json(report);
    else
        log_line("%s", err.text);
    return EXIT_FAILURE;
}

/* The operand is JSON, a file of JSON, or a bundle. The JSON is a source, or has one as a member,
 * beside the base and the provider. */
static json_t *plan_of_operand(const char *operand, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    bool is_text = operand[strspn(operand, " \t\r\n")] == '{';
    if (!is_text && !file_exists(AT_FDCWD, operand))
        return error_null(
            err, ERROR_INVALID_REQUEST,
            "There is no file %s. Give a bundle's path, or a source as JSON, such as "
            "'{\"kind\": \"request\", \"desktop_entry\": \"ENTRY\", \"install\": {\"kind\": "
            "\"archive\", \"package\": \"PACKAGE\"}}'.",
            operand);
    if (is_text)
        buf_add_text(&text, operand);
    else if (!file_read(AT_FDCWD, operand, LIMIT_DECLARATION_BYTES, &text, NULL))
        return plan_of_bundle(operand);
    json_auto_t *value = document_parse(text.data, text.size, err);
    if (value)
        return json_object_get(value, "source") ? json_incref(value)
                                                : JSON_OBJECT({"source", json_incref(value)});
    if (memchr(buf_text(&text), '\0', text.size) && !text_ends(operand, ".json"))
        return plan_of_bundle(operand);
    return error_prefix_null(err, "The source is not JSON");
}

static bool try_prepare(const struct provider *provider, const struct plan *plan, void *arg,
                        struct error *err)
{
    *(const struct provider **)arg = provider;
    struct digest unused;
    bool prepared = provider->prepare(plan, err) &&
                    (!plan->warm || !provider->forks || digest_fit(provider, &unused, err));
    provider->down(NULL);
    return prepared;
}

static bool prepare_image(const struct plan *plan, UNUSED const struct invocation *invocation,
                          struct error *err)
{
    const struct provider *provider;
    if (!provider_choose(plan, try_prepare, &provider, err))
        return false;
    progress_end(true);
    AUTO_FREE char *environment = plan_environment(plan);
    terminal_print(TONE_PLAIN, "The image of %s is ready: %s, %s provider.\n",
                   *environment ? environment : "the bundle", plan->base->name, provider->name);
    return true;
}

int command_prepare(const struct invocation *invocation)
{
    struct error err;
    progress_use_bar();
    json_auto_t *given = plan_of_operand(invocation->operand, &err);
    if (given && with_plan(given, prepare_image, invocation, &err))
        return EXIT_SUCCESS;
    log_line("%s", err.text);
    return EXIT_FAILURE;
}
