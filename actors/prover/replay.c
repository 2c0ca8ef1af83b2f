/* A demonstration, played again. What then differs from the first time is noise. */
#include <stdio.h>

#include "actors/prover/episode.h"
#include "actors/prover/orders.h"

/* A grade is the call that waits until files are at rest. */
static bool await_rest(const struct episode *episode, const json_t *stage, struct error *err)
{
    json_auto_t *checks = json_array();
    json_t *file;
    EACH_ITEM (file, json_object_get(stage, "files"))
        json_array_append_new(checks, JSON_OBJECT({"kind", json_string("file_present")},
                                                  {"file", json_incref(file)}));
    return json_array_size(checks) == 0 ||
           client_do(&op_grade, episode->computer,
                     JSON_OBJECT({"task", JSON_OBJECT({"prompt", json_string("Save.")},
                                                      {"checks", json_incref(checks)},
                                                      JSON_COPY(stage, "quiet_ms"))}),
                     err);
}

json_t *serve_replay(const json_t *order, struct error *err)
{
    AUTO_EPISODE struct episode episode = {0};
    if (!episode_start(&episode, order, NULL, err) ||
        !episode_play(&episode, json_object_get(order, "opening"), err))
        return NULL;
    json_t *stage;
    EACH_ITEM (stage, json_object_get(order, "stages")) {
        if (!episode_play(&episode, json_object_get(stage, "steps"), err) ||
            !await_rest(&episode, stage, err))
            return NULL;
        AUTO_FREE char *home = episode_keep_home(&episode, err);
        if (!home)
            return NULL;
        if (rename(home, json_get_text(stage, "home", "")) < 0)
            return error_errno_null(err, "keep the home");
    }
    return json_object();
}
