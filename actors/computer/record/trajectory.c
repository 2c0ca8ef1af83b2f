#include "actors/computer/record/trajectory.h"

#include "actors/computer/journal.h"
#include "actors/computer/record/spool.h"
#include "actors/computer/secrets.h"
#include "proto/base64.h"
#include "proto/evidence.h"
#include "proto/settings.h"
#include "proto/text.h"

struct trajectory_step trajectory_begin(int64_t index, const char *action, const json_t *arguments,
                                        const struct reply *reply)
{
    if (!action)
        return (struct trajectory_step){0};
    json_t *given = json_copy((json_t *)arguments);
    json_object_del(given, "action");
    return (struct trajectory_step){
        JSON_OBJECT({"index", json_integer(index)}, {"action", json_text(action)},
                    {"arguments", given}, {"operator", reply->for_operator ? json_true() : NULL}),
        json_array_size(reply->blocks), reply->images.size};
}

/* The first loss is told, and ends the trajectory: one with a hole in it would pass for whole. */
static bool admit(size_t size, int64_t index, const char *fault)
{
    int64_t most = 0;
    setting_number(CARREL_MAX_RECORDING_BYTES, &most, NULL);
    journal->trajectory_bytes += (int64_t)size;
    if (!fault && journal->trajectory_bytes > most)
        fault = "it is over CARREL_MAX_RECORDING_BYTES";
    if (fault && !journal->trajectory_ended)
        spool_note(
            "gap",
            json_format("the trajectory stops before action %lld: %s", (long long)index, fault),
            NULL);
    journal->trajectory_ended |= fault != NULL;
    return !journal->trajectory_ended;
}

/* Gives the file's name in the spool, or null. */
static json_t *keep_frame(const struct trajectory_step *step, const char *stem, int64_t index,
                          const struct reply *reply)
{
    for (size_t i = step->first_block; i < json_array_size(reply->blocks); i++) {
        const json_t *block = json_array_get(reply->blocks, i);
        size_t size = outcome_image_size(block);
        AUTO_BUF struct buf image = {0};
        if (size == 0 || step->first_byte + size > reply->images.size ||
            !base64_decode(&image, reply->images.data + step->first_byte, size) ||
            !admit(image.size, index, NULL))
            continue;
        bool is_jpeg = text_is(json_get_text(block, "mimeType", ""), "image/jpeg");
        AUTO_FREE char *name = xformat(EVIDENCE_FRAMES "/%s.%s", stem, is_jpeg ? "jpg" : "png");
        struct error err;
        if (spool_store_as(name, &image, &err) || admit(0, index, err.text))
            return json_string(name);
    }
    return json_null();
}

void trajectory_end(struct trajectory_step *step, const json_t *result, const struct reply *reply)
{
    json_auto_t *line = TAKE(step->line);
    if (!line || !spool.open)
        return;
    int64_t index = json_get_int(line, "index", 0);
    AUTO_FREE char *stem = xformat("%06lld", (long long)index);
    json_t *outcome = result ? json_copy((json_t *)result) : json_from_error(&reply->err);
    json_object_del(outcome, "computer_id");
    json_object_del(outcome, "action_index");
    JSON_PUT(line, {"result", outcome ? outcome : json_null()},
             {"frame", keep_frame(step, stem, index, reply)});
    if (reply->op == &op_grade && result)
        JSON_PUT(line, {"grade", JSON_COPY_MEMBERS(json_object(), result, "task", "reward", "score",
                                                   "passed", "failed", "results")});
    line = secrets_redacted(line);
    AUTO_FREE char *text = json_show(line);
    struct error err;
    if (admit(strlen(text), index, NULL) && !spool_add_step(line, &err))
        admit(0, index, err.text);
}

void trajectory_note_start(const struct reply *reply)
{
    if (spool.open)
        spool_note("first_frame", keep_frame(&(struct trajectory_step){0}, "start", 0, reply),
                   NULL);
}
