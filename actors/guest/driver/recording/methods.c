#include "actors/guest/driver/recording/methods.h"

#include <bsd/sys/queue.h>

#include "actors/guest/driver/recording/recording.h"
#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/reply.h"
#include "proto/limits.h"
#include "proto/text.h"

#define DEFAULT_FPS 10
#define LEAST_EDGE 64
#define LIMIT_EDGE 8192
#define LIMIT_SEGMENTS_WAIT_MS 600000

struct waiter;

/* A new answer; or NULL, with err set for a refusal and untouched if it is too early to say. */
typedef json_t *outcome_fn(const struct waiter *waiter, struct error *err);

/* A request that is held until a recording has moved on. */
struct waiter {
    LIST_ENTRY(waiter) link;
    struct exchange *exchange;
    outcome_fn *outcome;
    struct words ids;
    size_t after;
    struct timer patience;
};

static LIST_HEAD(, waiter) waiters;

static void answer(struct waiter *waiter, json_t *result, const struct error *err)
{
    LIST_REMOVE(waiter, link);
    timer_stop(&waiter->patience);
    reply_outcome(waiter->exchange, result, err);
    words_free(&waiter->ids);
    free(waiter);
}

static void try_to_answer(void *arg)
{
    struct waiter *waiter = arg;
    struct error err = {0};
    json_t *result = waiter->outcome(waiter, &err);
    if (result || err.text[0])
        answer(waiter, result, &err);
}

static void on_change(UNUSED void *arg)
{
    struct waiter *waiter, *next;
    LIST_FOREACH_SAFE (waiter, &waiters, link, next)
        try_to_answer(waiter);
}

static void on_hangup(void *arg)
{
    answer(arg, json_object(), NULL);
}

static struct waiter *hold(struct exchange *exchange, outcome_fn *outcome, const char *id)
{
    struct waiter *waiter = xalloc(sizeof(*waiter));
    waiter->exchange = exchange;
    waiter->outcome = outcome;
    words_add(&waiter->ids, id);
    LIST_INSERT_HEAD(&waiters, waiter, link);
    exchange_on_hangup(exchange, on_hangup, waiter);
    return waiter;
}

static json_t *summary_of(const struct recording *recording)
{
    json_t *summary = JSON_OBJECT({"recording_id", json_text(recording->id)});
    return JSON_COPY_MEMBERS(summary, recording->manifest, "started_at");
}

static json_t *when_started(const struct waiter *waiter, struct error *err)
{
    const struct recording *recording = recording_find(waiter->ids.items[0], err);
    if (recording && json_object_get(recording->manifest, "started_at")) {
        json_t *summary = summary_of(recording);
        JSON_COPY_MEMBERS(summary, recording->manifest, "format");
        return summary;
    }
    if (recording && recording->state == RECORDING_ENDED)
        error_fill(err, recording->cause.code, "cannot record: %s", recording->cause.text);
    return NULL;
}

static json_t *when_ended(const struct waiter *waiter, struct error *err)
{
    const struct recording *recording = recording_find(waiter->ids.items[0], err);
    return recording && recording->state == RECORDING_ENDED ? json_incref(recording->manifest)
                                                            : NULL;
}

static json_t *when_all_ended(const struct waiter *waiter, struct error *err)
{
    json_auto_t *manifests = json_array();
    for (size_t i = 0; i < waiter->ids.count; i++) {
        const struct recording *recording = recording_find(waiter->ids.items[i], err);
        if (!recording || recording->state != RECORDING_ENDED)
            return NULL;
        json_array_append(manifests, recording->manifest);
    }
    return JSON_OBJECT({"manifests", json_incref(manifests)});
}

static json_t *when_there_are_more(const struct waiter *waiter, struct error *err)
{
    const struct recording *recording = recording_find(waiter->ids.items[0], err);
    if (!recording)
        return NULL;
    const json_t *all = json_object_get(recording->manifest, "segments");
    bool ended = recording->state == RECORDING_ENDED;
    if (!ended && json_array_size(all) <= waiter->after && timer_running(&waiter->patience))
        return NULL;
    json_t *segments = json_array();
    for (size_t i = waiter->after; i < json_array_size(all); i++)
        json_array_append(segments, json_array_get(all, i));
    return JSON_OBJECT({"segments", segments}, {"ended", json_boolean(ended)});
}

#define REASON "reason", FIELD_TEXT, CHOICES("end", "reset", "teardown")

static bool check_support(const json_t *params, struct error *err)
{
    const char *scope = json_get_text(params, "scope", "display");
    if (text_is(scope, "window") || json_object_get(params, "window"))
        return error_set(err, ERROR_UNSUPPORTED, "only the whole display can be recorded");
    if (json_object_get(params, "upload"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "this driver takes no upload grant; fetch the segments with data/get");
    if (json_object_get(params, "annotate"))
        return error_set(err, ERROR_UNSUPPORTED, "this driver draws no annotations");
    return true;
}

static void serve_start(struct exchange *exchange, const json_t *params)
{
    const struct recording_options options = {
        .request_id = json_get_text(params, "request_id", ""),
        .fps = (int)json_get_int(params, "fps", DEFAULT_FPS),
        .max_edge = (int)json_get_int(params, "max_edge", LIMIT_EDGE),
        .cursor = !json_is_false(json_object_get(params, "cursor")),
    };
    struct error err = {0};
    const struct recording *recording =
        check_support(params, &err) ? recording_start(&options, &err) : NULL;
    if (recording)
        try_to_answer(hold(exchange, when_started, recording->id));
    else
        reply_error(exchange, &err);
}

static struct recording *find_or_refuse(struct exchange *exchange, const json_t *params)
{
    struct error err = {0};
    struct recording *recording =
        check_support(params, &err)
            ? recording_find(json_get_text(params, "recording_id", ""), &err)
            : NULL;
    if (!recording)
        reply_error(exchange, &err);
    return recording;
}

static void serve_end(struct exchange *exchange, const json_t *params)
{
    struct recording *recording = find_or_refuse(exchange, params);
    if (!recording)
        return;
    recording_end(recording, json_get_text(params, "reason", "end"));
    try_to_answer(hold(exchange, when_ended, recording->id));
}

static void serve_end_all(struct exchange *exchange, const json_t *params)
{
    struct error err = {0};
    if (!check_support(params, &err)) {
        reply_error(exchange, &err);
        return;
    }
    struct waiter *waiter = hold(exchange, when_all_ended, NULL);
    struct recording *recording;
    for (size_t i = 0; (recording = recording_at(i)); i++) {
        if (recording->state != RECORDING_ENDED)
            words_add(&waiter->ids, recording->id);
        recording_end(recording, json_get_text(params, "reason", "end"));
    }
    try_to_answer(waiter);
}

static void serve_segments(struct exchange *exchange, const json_t *params)
{
    struct recording *recording = find_or_refuse(exchange, params);
    if (!recording)
        return;
    struct waiter *waiter = hold(exchange, when_there_are_more, recording->id);
    waiter->after = (size_t)json_get_int(params, "after", 0);
    if (json_get_bool(params, "discard"))
        recording_discard(recording, waiter->after);
    timer_start(&waiter->patience, json_get_int(params, "wait_ms", 0), try_to_answer, waiter);
    try_to_answer(waiter);
}

static json_t *answer_list(UNUSED const json_t *params, UNUSED struct error *err)
{
    json_t *list = json_array();
    const struct recording *recording;
    for (size_t i = 0; (recording = recording_at(i)); i++)
        if (recording->state == RECORDING_RUNNING)
            json_array_append_new(list, summary_of(recording));
    return JSON_OBJECT({"recordings", list});
}

static json_t *describe(void)
{
    return JSON_OBJECT({"formats", JSON_ARRAY(json_text(RECORDING_FORMAT))},
                       {"scopes", JSON_ARRAY(json_string("display"))},
                       {"fps", JSON_OBJECT({"default", json_integer(DEFAULT_FPS)},
                                           {"max", json_integer(LIMIT_RECORDING_FPS)})},
                       {"cursor", json_true()}, {"source", json_string("stream")},
                       {"max_segment_s", json_integer(LIMIT_SEGMENT_S)},
                       {"max_concurrent", json_integer(LIMIT_RUNNING_RECORDINGS)},
                       {"max_duration_s", json_integer(LIMIT_RECORDING_S)});
}

static const struct method recording_methods[] = {
    {.name = "start",
     .serve = serve_start,
     .params =
         FIELDS({"request_id", FIELD_TEXT, .required = true},
                {"scope", FIELD_TEXT, CHOICES("display", "window")}, {"window", FIELD_TEXT},
                {"fps", FIELD_INT, BETWEEN(1, LIMIT_RECORDING_FPS)},
                {"max_edge", FIELD_INT, BETWEEN(LEAST_EDGE, LIMIT_EDGE)}, {"cursor", FIELD_BOOL},
                {"upload", FIELD_OBJECT}, {"annotate", FIELD_OBJECT})},
    {.name = "end",
     .serve = serve_end,
     .params = FIELDS({"recording_id", FIELD_TEXT, .required = true}, {"upload", FIELD_OBJECT},
                      {REASON})},
    {.name = "end_all", .serve = serve_end_all, .params = FIELDS({REASON})},
    {.name = "list", .verb = "GET", .answer = answer_list},
    {0},
};

/* The finished segments beyond the first `after`, whose files `discard` has deleted. */
static const struct method carrel_methods[] = {
    {.name = "segments",
     .serve = serve_segments,
     .params = FIELDS({"recording_id", FIELD_TEXT, .required = true},
                      {"after", FIELD_INT, BETWEEN(0, INT32_MAX)}, {"discard", FIELD_BOOL},
                      {"wait_ms", FIELD_INT, BETWEEN(0, LIMIT_SEGMENTS_WAIT_MS)})},
    {0},
};

void recording_open(void)
{
    static const struct extension standard = {
        .uri = "urn:agentenv:computer-recording/v1",
        .description = "Records the display as a run of MP4 segments.",
        .describe = describe,
        .methods = recording_methods,
    };
    recording_on_change(on_change, NULL);
    extension_add(&standard);
    extension_add_own(carrel_methods);
}
