#include "actors/helper/fork/origin.h"

#include "actors/helper/fork/digest.h"
#include "actors/helper/fork/warm.h"
#include "actors/helper/lifeline.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "proto/text.h"

static struct kept spare; /* the image of the sandbox that is staged, if any */
static bool is_fresh;     /* it has booted from its seed, and has not been used */

static bool is_live(const struct kept *snapshot)
{
    return json_get_bool(snapshot->record, "live");
}

static void unstage(const struct provider *provider)
{
    if (provider->forks)
        provider->forks->unstage();
    shelf_release(&spare);
}

static bool promote(const struct provider *provider, const struct plan *plan,
                    const struct kept *image, struct error *err)
{
    bool promoted = provider->forks->promote(plan, json_get_int(image->record, "bytes", 0), err);
    if (promoted)
        shelf_release(&spare);
    else
        unstage(provider);
    return promoted;
}

static bool restore(const struct provider *provider, const struct plan *plan,
                    const struct kept *image, json_t *answer, struct error *err)
{
    bool restored = text_is(spare.folder, image->folder) && promote(provider, plan, image, NULL);
    if (!restored) {
        unstage(provider);
        restored =
            provider->forks->stage(plan, image->folder, err) && promote(provider, plan, image, err);
    }
    if (!restored)
        unstage(provider);
    AUTO_FREE char *socket = provider_socket(plan);
    JSON_PUT(answer, {"socket", json_text(socket)}, {"restored", json_boolean(restored)});
    return restored;
}

static bool restore_snapshot(const struct provider *provider, const struct plan *plan,
                             const struct kept *snapshot, json_t *answer, struct error *err)
{
    struct digest fit;
    if (!digest_fit(provider, &fit, err))
        return error_prefix(err, "The snapshot cannot be restored");
    if (!text_is(fit.text, json_get_text(snapshot->record, "fit", NULL)))
        return error_set(err, ERROR_FAILED,
                         "The snapshot is outdated: its image, carrel or CRIU has been replaced "
                         "since. Make another.");
    return restore(provider, plan, snapshot, answer, err) ||
           (lifeline_check(NULL) && error_prefix(err, "The snapshot could not be restored"));
}

static bool restore_warm(const struct provider *provider, const struct plan *plan, json_t *answer)
{
    struct error err;
    AUTO_KEPT struct kept image = {0};
    if (!warm_find(provider, plan, &image))
        return false;
    if (restore(provider, plan, &image, answer, &err))
        return true;
    if (!lifeline_check(NULL))
        return false;
    error_fill_prefix(&err, "it could not be restored");
    warm_discard(&image, err.text);
    provider_warn(answer, "It had to boot, and its warm image is made again, since %s.", err.text);
    return false;
}

static void warn_if_cold(json_t *answer)
{
    if (warm_refusal())
        provider_warn(answer, "Its starts and resets boot, since it cannot be kept warm: %s%s",
                      warm_refusal(), text_ends(warm_refusal(), ".") ? "" : ".");
}

/* `home` is a snapshot of files, or holds nothing. */
static bool boot(const struct provider *provider, struct plan *plan, const struct kept *home,
                 bool first, json_t *answer, struct error *err)
{
    plan->home = home->folder ? home : NULL;
    /* The driver's new socket comes first, so that whoever connects meanwhile waits for it. */
    int listen_fd = first ? -1 : provider_listen(plan, answer, err);
    bool booted = first ? provider->up(plan, answer, err)
                        : listen_fd >= 0 && provider->renew(plan, listen_fd, err);
    is_fresh = !plan->home;
    plan->home = NULL;
    JSON_PUT(answer, {"restored", json_false()},
             {"keep_warm", json_boolean(booted && is_fresh && warm_is_wanted(provider, plan))});
    return booted;
}

static bool go_to_start(const struct provider *provider, struct plan *plan, json_t *answer,
                        struct error *err)
{
    if (is_live(&plan->snapshot))
        return restore_snapshot(provider, plan, &plan->snapshot, answer, err);
    if (plan->warm && restore_warm(provider, plan, answer))
        return true;
    json_object_del(answer, "intact");
    unstage(provider);
    return lifeline_check(err) && boot(provider, plan, &plan->snapshot, false, answer, err);
}

bool origin_up(const struct provider *provider, struct plan *plan, json_t *answer,
               struct error *err)
{
    if (provider->forks && (plan->warm || is_live(&plan->snapshot)))
        return provider->forks->open(plan, answer, err) && go_to_start(provider, plan, answer, err);
    bool booted = boot(provider, plan, &plan->snapshot, true, answer, err);
    if (!provider->renew) /* no request of the actor's will follow */
        warn_if_cold(answer);
    return booted;
}

static bool check_shape(const struct plan *plan, const struct kept *snapshot, struct error *err)
{
    struct digest shape;
    json_auto_t *task = file_read_json(snapshot->hold_fd, STARTED_TASK, NULL);
    if (plan->bundle.task && !json_equal(task, plan->bundle.task))
        return error_set(
            err, ERROR_INVALID_REQUEST,
            "The snapshot is not of this computer's task, which a reset cannot change. "
            "Start a copy of it instead.");
    return digest_shape(plan, &shape, err) &&
           (text_is(shape.text, json_get_text(snapshot->record, "shape", NULL)) ||
            error_set(err, ERROR_INVALID_REQUEST,
                      "The snapshot is of a computer with other apps or another screen, which a "
                      "reset cannot change. Start a copy of it instead."));
}

bool origin_renew(const struct provider *provider, struct plan *plan, const char *snapshot_id,
                  json_t *answer, struct error *err)
{
    AUTO_KEPT struct kept snapshot = {0};
    JSON_PUT(answer, {"intact", json_true()});
    if (snapshot_id && !(plan_hold_snapshot(plan, snapshot_id, &snapshot, err) &&
                         check_shape(plan, &snapshot, err)))
        return false;
    if (!snapshot_id && plan->snapshot.folder && !shelf_is_intact(&plan->snapshot))
        return error_set(err, ERROR_FAILED, "The files of its snapshot, in %s, have been changed.",
                         plan->snapshot.folder);
    plan->renewals++;
    is_fresh = false;
    if (!snapshot_id)
        return go_to_start(provider, plan, answer, err);
    if (!text_is(spare.folder, snapshot.folder))
        unstage(provider); /* it was told the number of this renewal */
    if (is_live(&snapshot))
        return restore_snapshot(provider, plan, &snapshot, answer, err);
    json_object_del(answer, "intact");
    return boot(provider, plan, &snapshot, false, answer, err);
}

void origin_on_ready(const struct provider *provider, const struct plan *plan, json_t *answer)
{
    if (is_fresh)
        warm_keep(provider, plan);
    is_fresh = false;
    warn_if_cold(answer);
    bool restores = is_live(&plan->snapshot) || (plan->warm && !warm_refusal());
    if (plan->spare && plan->snapshot.folder && !restores)
        provider_warn(answer, "No spare is kept, since the snapshot has no processes.");
    JSON_PUT(answer, {"spares", json_boolean(plan->spare && restores)});
}

void origin_keep_spare(const struct provider *provider, const struct plan *plan)
{
    if (!plan->spare || spare.folder)
        return;
    if (is_live(&plan->snapshot))
        shelf_hold_again(&plan->snapshot, &spare);
    else if (!plan->warm || !warm_find(provider, plan, &spare))
        return;
    struct plan next = *plan;
    next.renewals++;
    if (!provider->forks->stage(&next, spare.folder, NULL))
        unstage(provider);
}

bool origin_is_current(const struct plan *plan, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/plan.json", plan->folder);
    AUTO_FREE char *folder = xformat("%s/again", plan->folder);
    json_auto_t *given = file_read_json(AT_FDCWD, path, err);
    if (!given)
        return false;
    struct plan again;
    struct digest was, is;
    bool current = plan_load(&again, folder, given, err) && digest_start(plan, &was, err) &&
                   digest_start(&again, &is, err) &&
                   ((text_is(was.text, is.text) && text_is(buf_text(&plan->bundle.task_stamps),
                                                           buf_text(&again.bundle.task_stamps))) ||
                    error_set(err, ERROR_FAILED, "Its source has changed."));
    plan_free(&again);
    file_remove_tree(AT_FDCWD, folder, NULL);
    return current;
}

void origin_close(void)
{
    shelf_release(&spare);
    warm_forget();
}
