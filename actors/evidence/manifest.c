#include "actors/evidence/manifest.h"

#include <sha2.h>

#include "actors/runtime/files/file.h"
#include "proto/evidence.h"
#include "proto/text.h"

struct reading {
    const char *spool;
    json_t *manifest, *recording;
};

static void sort_segment(const struct reading *reading, json_t *segment)
{
    const char *file = json_get_text(segment, "file", NULL);
    if (file) {
        AUTO_FREE char *path = xformat("%s/%s", reading->spool, file);
        char hash[SHA256_DIGEST_STRING_LENGTH];
        if (!SHA256File(path, hash) || !text_is(json_get_text(segment, "sha256", NULL), hash)) {
            JSON_PUT(segment,
                     {"error", json_format("%s is missing from the spool, or has changed", file)});
            json_object_del(segment, "file");
        }
    }
    bool kept = json_object_get(segment, "file") != NULL;
    json_array_append(json_object_get(reading->recording, kept ? "segments" : "refused"), segment);
}

static void take_event(void *arg, json_t *event)
{
    struct reading *reading = arg;
    json_t *asked = json_object_get(event, "asked"), *started = json_object_get(event, "started");
    JSON_COPY_MEMBERS(reading->manifest, event, "computer", "log_error", "first_frame");
    json_array_append(json_object_get(reading->manifest, "gaps"), json_object_get(event, "gap"));
    if (asked) {
        reading->recording = JSON_OBJECT({"asked_at", json_or_null(json_member(asked, "at"))},
                                         {"segments", json_array()}, {"refused", json_array()});
        json_array_append_new(json_object_get(reading->manifest, "recordings"), reading->recording);
    }
    if (!reading->recording)
        return;
    if (started) {
        JSON_COPY_MEMBERS(reading->recording, started, "recording_id", "started_at");
        json_object_set(reading->recording, "answered_at", json_object_get(started, "at"));
    }
    if (json_object_get(event, "segment"))
        sort_segment(reading, json_object_get(event, "segment"));
    json_object_update(reading->recording, json_object_get(event, "ended"));
}

json_t *manifest_read(const char *spool, struct error *err)
{
    json_auto_t *manifest = JSON_OBJECT(
        {"format", json_integer(EVIDENCE_FORMAT)}, {"made_by", json_text("carrel " CARREL_VERSION)},
        {"computer", json_object()}, {"recordings", json_array()}, {"gaps", json_array()});
    struct reading reading = {.spool = spool, .manifest = manifest};
    AUTO_FREE char *path = xformat("%s/" EVIDENCE_JOURNAL, spool);
    return file_read_json_lines(AT_FDCWD, path, take_event, &reading, err) ? json_incref(manifest)
                                                                           : NULL;
}

struct log {
    struct buf *out;
    size_t count, last_start;
    int64_t last_index;
};

static void take_action(void *arg, json_t *entry)
{
    struct log *log = arg;
    int64_t index = json_get_int(entry, "index", -1);
    if (log->count > 0 && index == log->last_index)
        buf_truncate(log->out, log->last_start);
    else
        log->count++;
    log->last_index = index;
    log->last_start = log->out->size;
    json_write_line(log->out, entry);
}

size_t manifest_read_actions(const char *spool, struct buf *out)
{
    struct log log = {.out = out};
    AUTO_FREE char *path = xformat("%s/" EVIDENCE_ACTIONS, spool);
    file_read_json_lines(AT_FDCWD, path, take_action, &log, NULL); /* absent before any action */
    return log.count;
}

static void take_step(void *steps, json_t *step)
{
    json_array_append(steps, step);
}

json_t *manifest_read_trajectory(const char *spool)
{
    json_t *steps = json_array();
    AUTO_FREE char *path = xformat("%s/" EVIDENCE_TRAJECTORY, spool);
    file_read_json_lines(AT_FDCWD, path, take_step, steps, NULL); /* absent before any step */
    return steps;
}
