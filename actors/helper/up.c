/* The life of a computer's helper: bring it up, say where it is, renew it when asked, tear it down.
 */
#include <malloc.h>
#include <unistd.h>

#include "actors/helper/commands.h"
#include "actors/helper/fork/origin.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/ports.h"
#include "actors/helper/progress.h"
#include "actors/helper/provider.h"
#include "actors/helper/renewal.h"
#include "actors/helper/workshop.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"
#include "proto/calls.h"

struct start {
    const struct provider *provider; /* set once the computer is up */
    struct plan plan;
    json_t *answer;
    bool leftovers, damaged;
};

static bool tear_down(const struct provider *provider)
{
    struct error err;
    ports_close();
    bool gone = provider->down(&err);
    origin_close();
    if (!gone)
        log_line("%s", err.text);
    return gone;
}

static bool try_provider(const struct provider *provider, const struct plan *plan, void *arg,
                         struct error *err)
{
    struct start *start = arg;
    AUTO_FREE char *environment = plan_environment(plan);
    json_auto_t *answer = JSON_OBJECT(
        {"control_token", json_text(plan->token)}, {"sandbox_id", json_text(plan->sandbox_id)},
        {"provider", json_text(provider->name)}, {"base", json_text(plan->base->name)},
        {"environment", json_text(environment)},
        {"from_request", json_boolean(plan->bundle.from_request)},
        {"root", json_boolean(plan_has_root(plan))},
        {"ready_timeout_s", json_integer(plan_ready_timeout_s(plan))});
    bool up = lifeline_check(err) && provider_record(provider, plan, json_object(), err) &&
              origin_up(provider, &start->plan, answer, err) &&
              renewal_open(provider, plan, answer, err) && ports_open(provider, plan, answer, err);
    start->damaged = (up || err->code != ERROR_CANCELLED) && !provider_run_check();
    if (start->damaged)
        error_fill(err, ERROR_FAILED,
                   "The image was damaged again as soon as it was built. Check the disk, and "
                   "whether another program changes the image cache.");
    if (up && !start->damaged) {
        for (size_t i = 0; i < plan->bundle.warnings.count; i++)
            provider_warn(answer, "%s", plan->bundle.warnings.items[i]);
        start->provider = provider;
        start->answer = json_incref(answer);
        return true;
    }
    start->leftovers = !tear_down(provider);
    if (start->leftovers && err->code == ERROR_UNAVAILABLE)
        err->code = ERROR_FAILED; /* another provider would overwrite this one's record */
    return false;
}

static void bring_up(const char *folder, struct start *start)
{
    struct error err;
    AUTO_FREE char *path = xformat("%s/plan.json", folder);
    json_auto_t *given = file_read_json(AT_FDCWD, path, &err);
    if (!given || !plan_load(&start->plan, folder, given, &err) ||
        !provider_choose(&start->plan, try_provider, start, &err))
        start->answer = json_from_error(&err);
    if (!start->provider)
        plan_free(&start->plan);
    progress_end(start->provider != NULL);
}

/* A start uses up its copy of the bundle, so the second one begins from the source. */
static void bring_up_again(const char *folder, struct start *start)
{
    AUTO_FREE char *copy = xformat("%s/bundle", folder);
    file_remove_tree(AT_FDCWD, copy, NULL);
    json_decref(start->answer);
    *start = (struct start){0};
    lifeline_forgive();
    bring_up(folder, start);
}

int command_up(const struct invocation *invocation)
{
    const char *folder = invocation->operand;
    AUTO_FD int answer_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (!isatty(STDERR_FILENO))
        fd_set_nonblocking(STDERR_FILENO); /* a stuck reader must not keep us from the lifeline */
    lifeline_open(STDIN_FILENO);
    workshop_enable(answer_fd);

    struct start start = {0};
    bring_up(folder, &start);
    if (start.damaged && !start.leftovers)
        bring_up_again(folder, &start);
    /* Its reader may have died, which the lifeline alone may act on. */
    fd_write_json_line(answer_fd, start.answer);
    json_decref(start.answer);
    if (start.provider) {
        malloc_trim(0);
        renewal_serve(start.provider, &start.plan);
        start.leftovers = !tear_down(start.provider);
        plan_free(&start.plan);
        if (lifeline_cause())
            log_line("%s", lifeline_cause());
    }
    if (start.leftovers)
        return EXIT_LEFTOVERS; /* the folder stays, for its record */
    if (places_abandoned(folder))
        places_remove(folder, NULL);
    return start.provider ? EXIT_TORN_DOWN : EXIT_NEVER_UP;
}
