#include "actors/prover/episode.h"

#include <stdio.h>

#include "actors/runtime/files/file.h"
#include "proto/capture.h"
#include "proto/limits.h"

void episode_close(struct episode *episode)
{
    if (episode->computer)
        client_do(&op_close, episode->computer, json_object(), NULL);
    if (episode->snapshot)
        client_do(&op_close, NULL, JSON_OBJECT({"snapshot_id", json_text(episode->snapshot)}),
                  NULL);
    free(TAKE(episode->computer));
    free(TAKE(episode->snapshot));
}

bool episode_boot(struct episode *episode, const json_t *order, const char *task, struct error *err)
{
    episode_close(episode);
    json_auto_t *started =
        client_call(&op_start, NULL,
                    JSON_OBJECT({"source", JSON_OBJECT({"kind", json_string("bundle")},
                                                       {"path", json_member(order, "bundle")},
                                                       JSON_COPY(order, "settings"))},
                                JSON_COPY(order, "provider"), JSON_COPY(order, "screen"),
                                {"task", task ? json_text(task) : NULL}),
                    err);
    episode->computer = started ? xstrdup(json_get_text(started, "computer_id", "")) : NULL;
    return started != NULL;
}

bool episode_start(struct episode *episode, const json_t *order, const char *task,
                   struct error *err)
{
    return episode_boot(episode, order, task, err) &&
           client_do(&op_act, episode->computer,
                     JSON_OBJECT({"action", json_string("wait")}, {"ms", json_integer(0)},
                                 {"settle", json_true()},
                                 {"settle_ms", json_integer(REPLAY_SETTLE_MS)}),
                     err);
}

bool episode_start_again(struct episode *episode, const json_t *order, const char *task,
                         struct error *err)
{
    static bool cannot_snapshot;
    if (episode->snapshot && client_do(&op_act, episode->computer,
                                       JSON_OBJECT({"action", json_string("reset")},
                                                   {"to", json_text(episode->snapshot)}),
                                       NULL))
        return true;
    cannot_snapshot |= episode->snapshot != NULL;
    if (!episode_start(episode, order, task, err))
        return false;
    if (cannot_snapshot)
        return true;
    json_auto_t *kept = client_call(&op_snapshot, episode->computer, json_object(), NULL);
    episode->snapshot = kept ? xstrdup(json_get_text(kept, "snapshot_id", "")) : NULL;
    cannot_snapshot = !kept;
    return kept || episode_start(episode, order, task, err); /* the attempt may have cost it */
}

bool episode_play(const struct episode *episode, const json_t *steps, struct error *err)
{
    for (size_t first = 0; first < json_array_size(steps); first += LIMIT_BATCH_STEPS) {
        json_t *batch = json_array();
        for (size_t i = 0; i < LIMIT_BATCH_STEPS; i++)
            json_array_append(batch, json_array_get(steps, first + i));
        if (!client_do(&op_batch, episode->computer, JSON_OBJECT({"steps", batch}), err))
            return first > 0 && error_prefix(err, "from step %zu on", first);
    }
    return true;
}

char *episode_keep_home(const struct episode *episode, struct error *err)
{
    AUTO_FREE char *bundle = client_new_path(), *home = client_new_path();
    json_auto_t *saved =
        client_call(&op_save, episode->computer, JSON_OBJECT({"path", json_text(bundle)}), err);
    if (!saved)
        return NULL;
    AUTO_FREE char *seed =
        xformat("%s/envs/%s/seed", bundle,
                json_string_value(json_array_get(json_object_get(saved, "apps"), 0)));
    if (rename(seed, home) < 0)
        return error_errno_null(err, "write %s", home);
    file_remove_tree(AT_FDCWD, bundle, NULL);
    return TAKE(home);
}
