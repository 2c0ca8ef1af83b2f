#include "actors/helper/scratch_plan.h"

#include "actors/helper/lifeline.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"

bool with_plan(json_t *given, plan_fn *fn, const struct invocation *invocation, struct error *err)
{
    lifeline_open(-1);
    AUTO_FD int owner_fd = -1;
    AUTO_FREE char *folder = places_own_scratch(&owner_fd, err);
    if (!folder)
        return false;
    struct plan plan;
    bool done = plan_load(&plan, folder, given, err) && fn(&plan, invocation, err);
    progress_end(done);
    plan_free(&plan);
    places_remove(folder, NULL);
    return done;
}

json_t *plan_of_bundle(const char *path)
{
    return JSON_OBJECT(
        {"source", JSON_OBJECT({"kind", json_string("bundle")}, {"path", json_text(path)})});
}

json_t *plan_to_read(const char *path)
{
    return JSON_PUT(plan_of_bundle(path), {"provider", json_string("local")});
}
