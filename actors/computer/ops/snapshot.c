/* Snapshots, which the helper makes. */
#include "actors/computer/driver/connection.h"
#include "actors/computer/helper.h"
#include "actors/computer/helper_request.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/serve.h"
#include "actors/computer/task/started.h"
#include "actors/computer/uplink.h"

bool serve_snapshot(json_t *arguments, struct reply *reply)
{
    if (!helper_takes_requests())
        return error_set(&reply->err, ERROR_UNAVAILABLE,
                         "The %s provider makes no snapshots. Use local or docker.",
                         json_get_text(helper_address(), "provider", "chosen"));
    if (journal->setup_owed)
        return error_set(&reply->err, ERROR_FAILED, SETUP_OWED_TEXT);
    uplink_set_phase("keeping the computer");
    bool live = !json_is_false(json_object_get(arguments, "live"));
    journal->unfinished = UNFINISHED_SNAPSHOT;
    json_auto_t *answer =
        helper_request("snapshot", JSON_OBJECT({"live", json_boolean(live)}), &reply->err);
    if (answer)
        journal->unfinished = UNFINISHED_NONE;
    connection_redact(answer);
    json_to_error(answer, &reply->err);
    return helper_has_done(answer) && json_object_update(reply->result, answer) == 0;
}
