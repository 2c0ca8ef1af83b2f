#include "actors/helper/plan.h"

#include "actors/helper/bundle/secret_files.h"
#include "actors/helper/bundle/tasks.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/files/tree.h"
#include "actors/runtime/files/walk.h"
#include "proto/app/declaration.h"
#include "proto/calls.h"
#include "proto/limits.h"
#include "proto/ops/start.h"
#include "proto/settings.h"
#include "proto/text.h"

static bool read_options(struct plan *plan, struct error *err)
{
    const json_t *screen = json_object_get(plan->given, "screen");
    int64_t width = json_get_int(screen, "width", DEFAULT_SCREEN_WIDTH);
    int64_t height = json_get_int(screen, "height", DEFAULT_SCREEN_HEIGHT);
    if (width < LIMIT_SCREEN_MIN_WIDTH || height < LIMIT_SCREEN_MIN_HEIGHT ||
        MAX(width, height) > LIMIT_SCREEN_SIDE)
        return error_set(err, ERROR_INVALID_REQUEST, "screen must be from %dx%d to %dx%d.",
                         LIMIT_SCREEN_MIN_WIDTH, LIMIT_SCREEN_MIN_HEIGHT, LIMIT_SCREEN_SIDE,
                         LIMIT_SCREEN_SIDE);
    plan->width = (int)width;
    plan->height = (int)height;

    const char *network = json_get_text(plan->given, "network", "none");
    plan->outbound = text_is(network, "outbound");
    if (!plan->outbound && !text_is(network, "none"))
        return error_set(err, ERROR_INVALID_REQUEST, "network must be none or outbound.");
    plan->spare = json_get_bool(plan->given, "spare");
    plan->warm = !plan->snapshot.folder && (plan->spare || json_get_bool(plan->given, "warm"));
    plan->forkable = plan->warm || json_get_bool(plan->given, "forkable");
    plan->provider = json_get_text(plan->given, "provider", setting_text(CARREL_PROVIDER));
    return true;
}

static bool choose_base(struct plan *plan, struct error *err)
{
    const char *asked = json_get_text(plan->given, "base", NULL);
    const char *name = asked;
    for (size_t i = 0; !asked && i < plan->bundle.count; i++) {
        const char *own = json_get_text(plan->bundle.apps[i].declaration, "base", name);
        if (name && !text_is(own, name))
            return error_set(err, ERROR_INVALID_REQUEST,
                             "The bundle's apps name different bases, %s and %s. Make them agree, "
                             "or give base.",
                             name, own);
        name = own;
    }
    plan->base = base_find(name, err);
    return plan->base != NULL;
}

/* A computer has one time zone and one locale. Each app's declaration gets it, so that a save keeps
 * it. */
static bool agree_on(const struct plan *plan, const char *member, struct error *err)
{
    const char *asked = json_get_text(plan->given, member, NULL), *chosen = asked;
    for (size_t i = 0; !asked && i < plan->bundle.count; i++) {
        const char *own = json_get_text(plan->bundle.apps[i].declaration, member, chosen);
        if (chosen && !text_is(own, chosen))
            return error_set(
                err, ERROR_INVALID_REQUEST,
                "The bundle's apps differ in %s: %s and %s. Make them agree, or give %s.", member,
                chosen, own, member);
        chosen = own;
    }
    json_auto_t *value = json_string(chosen);
    for (size_t i = 0; value && i < plan->bundle.count; i++)
        json_object_set(plan->bundle.apps[i].declaration, member, value);
    return true;
}

static bool copy_app(const char *name, const char *from, const char *to, struct error *err)
{
    AUTO_FREE char *original = xformat("%s/bundle/envs/%s", from, name);
    AUTO_FREE char *copy = xformat("%s/bundle/envs/%s", to, name);
    if (!file_make_folders(AT_FDCWD, copy, 0755, err))
        return false;
    AUTO_FD int from_fd = open(original, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int to_fd = open(copy, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return tree_copy(from_fd, to_fd, NULL, err);
}

/* A start's word goes before its apps'. */
static void settle_root(struct plan *plan)
{
    const json_t *asked = json_object_get(plan->given, "root");
    for (size_t i = 0; i < plan->bundle.count; i++) {
        json_t *declaration = plan->bundle.apps[i].declaration;
        if (json_is_true(asked))
            JSON_PUT(declaration, {"root", json_true()});
        else if (asked)
            json_object_del(declaration, "root");
    }
}

bool plan_has_root(const struct plan *plan)
{
    bool has_root = json_get_bool(plan->given, "root");
    for (size_t i = 0; i < plan->bundle.count; i++)
        has_root |= json_get_bool(plan->bundle.apps[i].declaration, "root");
    return has_root;
}

static bool add_handed_apps(struct plan *plan, const json_t *handed, struct error *err)
{
    plan->bundle.folder = xformat("%s/bundle", plan->folder);
    plan->bundle.from_request = json_get_bool(handed, "from_request");
    const char *name;
    json_t *declaration;
    json_object_foreach (json_object_get(handed, "apps"), name, declaration)
        if (!bundle_add(&plan->bundle, name, json_incref(declaration), err))
            return false;
    return true;
}

static bool check_copys_options(const struct plan *plan, struct error *err)
{
    static const char *const settled[] = {"base",     "screen", "timezone", "locale",
                                          "forkable", "task",   "root"};
    for (size_t i = 0; i < COUNT_OF(settled); i++)
        if (json_object_get(plan->given, settled[i]))
            return error_set(err, ERROR_INVALID_REQUEST,
                             "A copy keeps its original's %s. Leave that out of this start.",
                             settled[i]);
    const char *own = json_get_text(plan->snapshot.record, "provider", "");
    const char *asked = json_get_text(plan->given, "provider", "auto");
    if (text_is(asked, "auto"))
        JSON_PUT(plan->given, {"provider", json_text(own)});
    else if (text_is(asked, "agentenv") ||
             (!text_is(asked, own) && json_get_bool(plan->snapshot.record, "live")))
        return error_set(err, ERROR_INVALID_REQUEST,
                         "The %s provider cannot start this snapshot. Leave provider out.", asked);
    return true;
}

static bool load_copy(struct plan *plan, const char *id, struct error *err)
{
    if (!plan_hold_snapshot(plan, id, &plan->snapshot, err) || !check_copys_options(plan, err))
        return false;
    json_auto_t *original = file_read_json(plan->snapshot.hold_fd, "plan.json", err);
    if (!original || !add_handed_apps(plan, original, err))
        return false;
    json_object_update_missing(plan->given, original);
    for (size_t i = 0; i < plan->bundle.count; i++)
        if (!copy_app(plan->bundle.apps[i].name, plan->snapshot.folder, plan->folder, err))
            return false;
    if (!tasks_hand_over(plan->snapshot.folder, plan->folder, err))
        return false;
    plan->bundle.task = file_read_json(plan->snapshot.hold_fd, STARTED_TASK, NULL);
    return read_options(plan, err) && choose_base(plan, err) &&
           bundle_settle(&plan->bundle, plan->base->name, err);
}

/* The points of a task's steps are those of its screen. */
static bool take_up_task(struct plan *plan, struct error *err)
{
    struct screen screen;
    if (screen_parse(json_get_text(plan->bundle.task, "screen", NULL), &screen) &&
        !json_object_get(plan->given, "screen")) {
        plan->width = screen.width;
        plan->height = screen.height;
    }
    AUTO_FREE char *path = xformat("%s/" STARTED_TASK, plan->folder);
    return !plan->bundle.task || (walk_make_parents(plan->folder, STARTED_TASK, err) &&
                                  file_write_json(AT_FDCWD, path, plan->bundle.task, err));
}

bool plan_hold_snapshot(const struct plan *plan, const char *id, struct kept *snapshot,
                        struct error *err)
{
    if (!shelf_hold(plan->shelf, id, snapshot))
        return error_set(err, ERROR_INVALID_REQUEST, NO_SNAPSHOT_TEXT);
    return shelf_is_intact(snapshot) ||
           error_set(err, ERROR_FAILED,
                     "The snapshot's files, in %s, have been changed. Close it, and make another.",
                     snapshot->folder);
}

bool plan_load(struct plan *plan, const char *folder, json_t *given, struct error *err)
{
    *plan = (struct plan){.folder = folder, .given = json_incref(given)};
    text_random_hex(plan->sandbox_id, sizeof(plan->sandbox_id) - 1);
    text_random_hex(plan->token, sizeof(plan->token) - 1);
    plan->shelf = json_get_text(given, "shelf", NULL);
    const json_t *source = json_object_get(given, "source");
    if (text_is(json_get_text(source, "kind", NULL), "snapshot"))
        return load_copy(plan, json_get_text(source, "snapshot_id", ""), err);
    if (!read_options(plan, err) || !bundle_load(&plan->bundle, given, folder, err))
        return false;
    settle_root(plan);
    bool is_start = json_object_get(given, "computer_id"); /* a check or a build needs no secret */
    return (!is_start ||
            secret_files_load(&plan->bundle, json_object_get(source, "settings"), folder, err)) &&
           take_up_task(plan, err) && choose_base(plan, err) && agree_on(plan, "timezone", err) &&
           agree_on(plan, "locale", err) && bundle_settle(&plan->bundle, plan->base->name, err);
}

bool plan_hand_over(const struct plan *plan, const char *folder, json_t *given, struct error *err)
{
    json_t *apps = json_object();
    json_auto_t *whole =
        JSON_OBJECT({"base", json_text(plan->base->name)},
                    {"from_request", json_boolean(plan->bundle.from_request)}, {"apps", apps});
    json_object_update_new(whole, given);
    for (size_t i = 0; i < plan->bundle.count; i++) {
        const struct app *app = &plan->bundle.apps[i];
        json_object_set(apps, app->name, app->declaration);
        if (!copy_app(app->name, plan->folder, folder, err))
            return false;
    }
    AUTO_FREE char *path = xformat("%s/plan.json", folder);
    return file_write_json(AT_FDCWD, path, whole, err);
}

bool plan_take_over(struct plan *plan, const char *folder, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/plan.json", folder);
    *plan = (struct plan){.folder = folder, .given = file_read_json(AT_FDCWD, path, err)};
    if (!plan->given)
        return false;
    text_random_hex(plan->sandbox_id, sizeof(plan->sandbox_id) - 1);
    return add_handed_apps(plan, plan->given, err) && read_options(plan, err) &&
           choose_base(plan, err);
}

void plan_free(struct plan *plan)
{
    bundle_free(&plan->bundle);
    shelf_release(&plan->snapshot);
    json_decref(plan->given);
}

char *plan_environment(const struct plan *plan)
{
    AUTO_WORDS struct words names = {0};
    for (size_t i = 0; i < plan->bundle.count; i++)
        words_add(&names, plan->bundle.apps[i].name);
    return words_join(words_list(&names), "+");
}

int plan_ready_timeout_s(const struct plan *plan)
{
    int longest = READY_LEAST_S;
    for (size_t i = 0; i < plan->bundle.count; i++)
        longest = MAX(longest, declaration_ready_timeout_s(plan->bundle.apps[i].declaration));
    return longest;
}
