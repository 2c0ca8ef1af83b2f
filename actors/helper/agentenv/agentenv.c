#include "actors/helper/agentenv/agentenv.h"

#include <signal.h>

#include "actors/helper/agentenv/bridge.h"
#include "actors/helper/agentenv/interpreter.h"
#include "actors/helper/agentenv/render.h"
#include "actors/helper/docker/engine.h"
#include "actors/helper/docker/leftovers.h"
#include "actors/helper/image/recipe.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/process/job.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_AGENTENV_SANDBOXES 64
#define LIMIT_DOCTOR_MS 60000
#define TEARDOWN_S (LIMIT_AGENTENV_TEARDOWN_S + LIMIT_ENGINE_CALL_S)

static struct {
    struct plan where; /* only its folder and its id, which is all that a record needs */
    struct words sandboxes;
    char *rendered;
    bool was_up;
} computer;

static bool claims(const struct plan *plan)
{
    return setting_text(REA_AGENT_ENV_COMMAND) &&
           (plan->bundle.from_request || plan->bundle.foreign_path);
}

static bool check_options(const struct plan *plan, struct error *err)
{
    const char *refused = NULL;
    if (!plan->bundle.from_request && !plan->bundle.foreign_path)
        refused = "start a bundle that is declared in app.json";
    else if (json_object_get(plan->given, "network"))
        refused = "honour network: its computers have Docker's own, unfiltered";
    else if (json_object_get(plan->given, "base") &&
             (plan->bundle.foreign_path || !text_is(plan->base->name, RENDER_BASE)))
        refused = "honour base: a request runs on " RENDER_BASE ", and a bundle on what it names";
    else if (plan_has_root(plan))
        refused = "give root";
    else if (json_array_size(json_object_get(plan->given, "ports")) > 0)
        refused = "forward ports";
    else if (json_object_get(plan->given, "timezone"))
        refused = "honour timezone: agentenv's base sets it";
    else if (json_object_get(plan->given, "locale"))
        refused = "honour locale: agentenv's base sets it";
    else if (plan->width != DEFAULT_SCREEN_WIDTH || plan->height != DEFAULT_SCREEN_HEIGHT)
        refused = "honour screen: agentenv's base sets the size";
    return !refused ||
           error_set(err, ERROR_UNAVAILABLE,
                     "The agentenv provider cannot %s. Give provider \"local\" or \"docker\", or "
                     "start without that.",
                     refused);
}

static bool record(struct error *err)
{
    json_t *sandboxes = json_from_words(words_list(&computer.sandboxes));
    json_t *own = JSON_OBJECT({"engine", engine_address()}, {"sandboxes", sandboxes},
                              {"teardown_s", json_integer(TEARDOWN_S)});
    if (computer.sandboxes.count > 0)
        json_object_set(own, "sandbox_id", json_array_get(sandboxes, 0));
    return provider_record(&agentenv_provider, &computer.where, own, err);
}

static void on_sandbox(const char *sandbox_id)
{
    if (words_contain(&computer.sandboxes, sandbox_id) ||
        computer.sandboxes.count == LIMIT_AGENTENV_SANDBOXES)
        return;
    words_add(&computer.sandboxes, sandbox_id);
    struct error err;
    if (!record(&err))
        log_line("%s", err.text);
}

/* The recipe is made only for its checks, such as of a package's architecture. */
static bool render(const struct plan *plan, struct error *err)
{
    struct recipe recipe;
    bool valid = recipe_make(&recipe, plan, err);
    recipe_free(&recipe);
    computer.rendered = xformat("%s/agentenv", plan->folder);
    return valid && render_request(&plan->bundle, computer.rendered, err);
}

static const json_t *deploy(const struct plan *plan, struct error *err)
{
    computer.where.folder = plan->folder;
    memcpy(computer.where.sandbox_id, plan->sandbox_id, sizeof(plan->sandbox_id));
    AUTO_FREE char *python = interpreter_find(err);
    if (!python || !check_options(plan, err) || !record(err) ||
        (plan->bundle.from_request && !render(plan, err)))
        return NULL;
    progress_phase("agentenv is deploying the computer");
    const char *variable;
    json_t *value;
    json_object_foreach (plan->bundle.settings, variable, value)
        setenv(variable, json_string_value(value), true);
    return bridge_deploy(python, computer.rendered ? computer.rendered : plan->bundle.foreign_path,
                         on_sandbox, err);
}

/* agentenv finishes an image only as a part of a deploy. */
static bool prepare(const struct plan *plan, struct error *err)
{
    return deploy(plan, err) != NULL;
}

static bool up(const struct plan *plan, json_t *answer, struct error *err)
{
    static const char *const passed_on[] = {"base_url", "mcp_url", "control_token", "sandbox_id"};
    const json_t *address = deploy(plan, err);
    if (!address)
        return false;
    json_object_del(answer, "control_token");
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        JSON_COPY_MEMBERS(answer, address, passed_on[i]);
    JSON_PUT(answer, {"base", json_string(computer.rendered ? RENDER_BASE : "unknown")});
    if (!computer.rendered)
        json_object_set(answer, "environment",
                        json_object_get(json_object_get(plan->given, "source"), "path"));
    computer.was_up = true;
    return true;
}

static bool remove_all(const json_t *address, const struct words *sandboxes,
                       struct words *resources, struct error *err)
{
    bool gone = true;
    for (size_t i = 0; i < sandboxes->count; i++)
        gone &= leftovers_remove_at(address, sandboxes->items[i], LEFTOVERS_OF_AGENTENV, resources,
                                    err);
    return gone;
}

/* agentenv reports success even when it could not reach the engine, so we look too, if we can. */
static bool is_confirmed(void)
{
    bool can_look = engine_choose_current(NULL);
    for (size_t i = 0; can_look && i < computer.sandboxes.count; i++)
        if (!leftovers_absent(computer.sandboxes.items[i]))
            return false;
    return true;
}

/* What a close finds left, it removes and reports itself. In any other case nobody else would. */
static bool clear_up(struct error *err)
{
    if (computer.was_up && !places_abandoned(computer.where.folder))
        return error_set(err, ERROR_CLEANUP_INCOMPLETE, "agentenv's teardown was not confirmed.");
    json_auto_t *address = engine_address();
    return remove_all(address, &computer.sandboxes, NULL, err);
}

static bool down(struct error *err)
{
    bool gone = (bridge_close() && is_confirmed()) || clear_up(err);
    if (computer.rendered)
        file_remove_tree(AT_FDCWD, computer.rendered, NULL);
    free(TAKE(computer.rendered));
    words_free(&computer.sandboxes);
    return gone;
}

static bool remove_recorded(const json_t *recorded, struct words *resources, struct error *err)
{
    AUTO_WORDS struct words sandboxes = {0};
    json_to_words(json_object_get(recorded, "sandboxes"), &sandboxes);
    return remove_all(json_object_get(recorded, "engine"), &sandboxes, resources, err);
}

static void check_import(json_t *findings, const char *python, const char *check,
                         const char *statement, const char *advice)
{
    struct job_spec spec = {.child = {.argv = ARGUMENTS(python, "-B", "-c", statement),
                                      .cwd = "/",
                                      .death_signal = SIGKILL},
                            .timeout_ms = LIMIT_DOCTOR_MS};
    struct job_result result;
    bool works = job_run(&spec, &result, NULL) && job_succeeded(&result);
    AUTO_FREE char *said = text_last_line(buf_text(works ? &result.out : &result.err));
    AUTO_FREE char *detail = works ? xstrdup(said) : xformat("%.120s. %s", said, advice);
    provider_finding(findings, check, works ? FINDING_OK : FINDING_BROKEN, detail);
    job_result_free(&result);
}

static void doctor(json_t *findings)
{
    struct error err;
    AUTO_FREE char *python = interpreter_find(&err);
    provider_finding(findings, "Python", python ? FINDING_OK : FINDING_BROKEN,
                     python ? python : err.text);
    if (!python)
        return;
    check_import(findings, python, "framework",
                 "from agent_env.bundle import run_bundle; from importlib.metadata import version; "
                 "print(version('agentenv-framework'))",
                 "Run `pip install agentenv-framework` with that Python.");
    check_import(findings, python, "computer apps",
                 "from agentenv_protocol.computer import computer_app; print('supported')",
                 "Upgrade agentenv-framework to a release that has them.");
    bool reached = engine_choose_current(&err) &&
                   (engine_ask(ARGUMENTS("version"), NULL, &err) || engine_unreachable(&err));
    provider_finding(findings, "engine", reached ? FINDING_OK : FINDING_BROKEN,
                     reached ? "Docker answers" : err.text);
}

const struct provider agentenv_provider = {
    .name = "agentenv",
    .takes_foreign = true,
    .prepare = prepare,
    .up = up,
    .down = down,
    .remove = remove_recorded,
    .removal = LEFTOVERS_TEARDOWN,
    .claims = claims,
    .doctor = doctor,
};
