#include "actors/computer/task/demonstration.h"

#include <unistd.h>

#include "actors/computer/action_log.h"
#include "actors/computer/driver/connection.h"
#include "actors/computer/journal.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/loop/loop.h"
#include "proto/capture.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_DEMONSTRATION_BYTES (16 * MIB)

static int64_t began_us; /* of the latest step */

/* A replay takes no pictures, so its points are the screen's. */
static bool place_on_screen(json_t *step)
{
    json_t *path = json_object_get(step, "path");
    if (!path && !json_object_get(step, "x"))
        return true;
    json_auto_t *asked = JSON_OBJECT(
        {"points", path ? json_incref(path)
                        : JSON_ARRAY(JSON_ARRAY(json_member(step, "x"), json_member(step, "y")))});
    JSON_COPY_MEMBERS(asked, step, "frame_id", "space", "norm_scale");
    AUTO_RESPONSE struct response response = {0};
    if (!connection_ask(&(struct request_spec){.path = CARREL_OP("places"), .body = asked},
                        &response))
        return false;
    json_t *points = json_object_get(response.body, "points"), *first = json_array_get(points, 0);
    if (path)
        JSON_PUT(step, {"path", json_incref(points)});
    else
        JSON_PUT(step, {"x", json_incref(json_array_get(first, 0))},
                 {"y", json_incref(json_array_get(first, 1))});
    return first != NULL;
}

json_t *demonstration_prepare(const struct variant *action, const json_t *step)
{
    static const char *const of_pictures[] = {"frame_id",   "space", "norm_scale",
                                              "screenshot", "scale", "pointer"};
    if (!journal->capturing || (action->read_only && !text_is(action->name, "wait")))
        return NULL;
    began_us = loop_epoch_us();
    json_auto_t *kept = json_deep_copy(step);
    if (!place_on_screen(kept))
        return json_object();
    for (size_t i = 0; i < COUNT_OF(of_pictures); i++)
        json_object_del(kept, of_pictures[i]);
    return json_incref(kept);
}

/* A line that cannot be written ends the notes, which the capture then tells. */
static void append(json_t *members)
{
    json_auto_t *line = JSON_PUT(members, {"index", json_integer(action_log_total() - 1)},
                                 {"ended_us", json_integer(loop_epoch_us())});
    AUTO_FREE char *path = journal_path(CAPTURE_STEPS);
    AUTO_FD int fd = journal->capturing ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (fd >= 0 && (lseek(fd, 0, SEEK_END) > (off_t)LIMIT_DEMONSTRATION_BYTES ||
                    !fd_write_json_line(fd, line)))
        unlink(path);
}

void demonstration_note(const struct variant *action, json_t *prepared, const json_t *result,
                        bool pauses)
{
    if (!action->read_only)
        journal->input_ms = loop_now_ms();
    journal->unsettled =
        !json_get_bool(result, "settled") && (journal->unsettled || !action->read_only);
    if (!prepared || !result)
        return;
    if (json_object_size(prepared) == 0) {
        append(JSON_OBJECT({"other", json_string("a step whose point could not be placed")}));
        return;
    }
    if ((pauses || json_get_bool(prepared, "settle")) && !action->holds)
        json_object_update_missing_new(JSON_PUT(prepared, {"settle", json_true()}),
                                       JSON_OBJECT({"settle_ms", json_integer(REPLAY_SETTLE_MS)}));
    append(JSON_OBJECT({"step", json_incref(prepared)}, JSON_COPY(result, "window"),
                       {"began_us", json_integer(began_us)}));
}

void demonstration_note_other(const char *what)
{
    journal->input_ms = loop_now_ms();
    append(JSON_OBJECT({"other", json_string(what)}));
}
