#include "actors/computer/record/fetcher.h"

#include "actors/computer/driver/connection.h"
#include "actors/computer/record/segment.h"
#include "actors/computer/record/spool.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/text.h"

#define LIMIT_SPOOLED_SEGMENTS 20000
#define LIMIT_FETCH_MS 20000
#define LIMIT_FETCH_TRIES 20
#define LIMIT_RECORDING_RESTARTS 8

#define TRIES_WHEN_STOPPING 2
#define PAUSE_MS 500
#define HOLD_MS 60000 /* how long the driver is asked to hold a request for more segments */
#define LISTING_BYTES (4 * MIB)
#define RECORDING_OP(name) "/agentenv/ext/computer-recording/" name

bool fetcher_settled = true;

static struct {
    int64_t max_bytes;
    int restarts;
    bool wanted;      /* a recording should be running */
    bool cannot_list; /* the driver tells of segments only at the end */
    struct request *request;
    struct timer pause;
    int failures; /* in a row */

    /* Of the recording at hand. */
    json_t *waiting; /* segments to fetch */
    bool must_end, listening;
    json_t *ending;     /* from its manifest, once it has one */
    struct error cause; /* why we end it, if that is a fault */
} fetcher;

static void advance(void *arg);

static json_t *now(void)
{
    return json_string(text_timestamp(loop_epoch_us(), 3).text);
}

static json_t *short_text(const json_t *object, const char *key)
{
    const char *text = json_get_text(object, key, NULL);
    return text ? json_bytes(text, utf8_prefix(text, strlen(text), KIB)) : NULL;
}

static bool ask_for_recording(struct error *err)
{
    char random[33];
    text_random_hex(random, sizeof(random) - 1);
    return spool_note(
        "asked", JSON_OBJECT({"request_id", json_format("carrel:%s", random)}, {"at", now()}), err);
}

static void cancel_request(void)
{
    if (fetcher.request)
        connection_cancel(TAKE(fetcher.request));
    timer_stop(&fetcher.pause);
    fetcher.listening = false;
}

static void conclude(void)
{
    json_t *ending = fetcher.ending ? TAKE(fetcher.ending) : json_object();
    if (fetcher.cause.text[0])
        JSON_PUT(ending,
                 {"ended_by", json_text(fetcher.cause.code == ERROR_RESOURCE ? "limit" : "error")},
                 {"error", json_text(fetcher.cause.text)});
    bool broke = spool.recording_id && text_is(json_get_text(ending, "ended_by", ""), "error");
    spool_note("ended", ending, NULL);
    json_array_clear(fetcher.waiting);
    fetcher.must_end = false;
    fetcher.failures = 0;
    fetcher.cause = (struct error){0};
    /* The recorder or the driver was killed: a new recording takes up the story. */
    fetcher.wanted &= broke && fetcher.restarts++ < LIMIT_RECORDING_RESTARTS;
    if (fetcher.wanted)
        ask_for_recording(NULL);
}

/* Tries a request that got no answer again, as for a driver that is restarting; or gives up. */
static void on_failure(const struct response *response, const char *what)
{
    int tries = fetcher.wanted ? LIMIT_FETCH_TRIES : TRIES_WHEN_STOPPING;
    bool unanswered = response->status == 0 || response->err.code == ERROR_DEVICE_UNAVAILABLE;
    bool patient = response->err.code != ERROR_TIMEOUT || (fetcher.wanted && spool.recording_id);
    if (unanswered && patient && ++fetcher.failures < tries) {
        timer_start(&fetcher.pause, fetcher.wanted ? PAUSE_MS : 0, advance, NULL);
        return;
    }
    if (!fetcher.cause.text[0])
        error_fill(&fetcher.cause, ERROR_FAILED, "cannot %s: %s", what, response->err.text);
    conclude();
}

static void take_start(struct response *response)
{
    const char *id = json_get_text(response->body, "recording_id", "");
    if (response->status == HTTP_NOT_FOUND)
        error_fill(&response->err, ERROR_FAILED,
                   "this provider's driver has no computer-recording/v1");
    else if (response->body)
        error_fill(&response->err, ERROR_FAILED, "the driver named no recording");
    if (!text_matches(id, "^rec-[0-9a-f]{1,64}$")) {
        on_failure(response, "start the recording");
        return;
    }
    spool_note("started",
               JSON_OBJECT({"recording_id", json_text(id)},
                           {"started_at", short_text(response->body, "started_at")}, {"at", now()}),
               NULL);
}

/* Queues the entries from `first` on; or none, if together they would break a limit. */
static void admit(const json_t *entries, size_t first)
{
    int64_t bytes = spool.bytes;
    for (size_t i = first; i < json_array_size(entries); i++) {
        json_t *segment = segment_describe(json_array_get(entries, i));
        json_array_append_new(fetcher.waiting, segment);
        bytes += MIN(MAX(json_get_int(segment, "bytes", 0), 0), INT32_MAX);
    }
    if (bytes > fetcher.max_bytes)
        error_fill(&fetcher.cause, ERROR_RESOURCE,
                   "the recording would be %lld bytes, and CARREL_MAX_RECORDING_BYTES allows %lld",
                   (long long)bytes, (long long)fetcher.max_bytes);
    else if (spool.segments + (int64_t)json_array_size(fetcher.waiting) > LIMIT_SPOOLED_SEGMENTS)
        error_fill(&fetcher.cause, ERROR_RESOURCE,
                   "the recording has over %d segments (LIMIT_SPOOLED_SEGMENTS)",
                   LIMIT_SPOOLED_SEGMENTS);
    if (fetcher.cause.text[0])
        json_array_clear(fetcher.waiting);
}

static void take_listing(struct response *response)
{
    const json_t *entries = json_object_get(response->body, "segments");
    if (response->status == HTTP_NOT_FOUND) {
        fetcher.cannot_list = true;
    } else if (!response->body) {
        on_failure(response, "follow the recording");
    } else {
        admit(entries, 0);
        fetcher.must_end |= json_get_bool(response->body, "ended");
        if (json_array_size(entries) == 0 && !fetcher.must_end)
            timer_start(&fetcher.pause, PAUSE_MS, advance, NULL);
    }
}

static void take_manifest(struct response *response)
{
    if (!response->body) {
        on_failure(response, "end the recording");
        return;
    }
    fetcher.ending = JSON_OBJECT({"ended_by", json_string("end")},
                                 {"ended_at", short_text(response->body, "ended_at")},
                                 {"error", short_text(response->body, "error")});
    JSON_PUT(fetcher.ending, {"ended_by", short_text(response->body, "ended_by")});
    if (!fetcher.cause.text[0])
        admit(json_object_get(response->body, "segments"), (size_t)spool.fetched);
}

/* Disposes of the first waiting segment. It is refused if there is a `fault`. */
static void note_segment(const char *file, const struct error *fault)
{
    json_t *segment = json_incref(json_array_get(fetcher.waiting, 0));
    json_array_remove(fetcher.waiting, 0);
    if (fault)
        JSON_PUT(segment, {"error", json_format("segment %s: %s",
                                                json_get_text(segment, "path", "with no path"),
                                                fault->text)});
    else
        JSON_PUT(segment, {"file", json_string(file)});
    spool_note("segment", segment, NULL);
}

static void take_segment(struct response *response)
{
    AUTO_BUF struct buf video = {0};
    struct error fault;
    if (!response->body && response->err.code == ERROR_RESOURCE) {
        error_fill(&fault, ERROR_FAILED, "it is larger than its manifest says");
        note_segment(NULL, &fault);
    } else if (!response->body) {
        on_failure(response, "fetch a segment");
    } else if (!segment_extract(json_array_get(fetcher.waiting, 0), &response->images, &video,
                                &fault)) {
        note_segment(NULL, &fault);
    } else {
        AUTO_FREE char *file = spool_store(&video, &fault);
        note_segment(file, file ? NULL : &fault);
    }
}

typedef void take_fn(struct response *response);

static take_fn *take_response;

static void on_response(UNUSED void *arg, struct response *response)
{
    fetcher.request = NULL;
    fetcher.listening = false;
    if (response->body)
        fetcher.failures = 0;
    take_response(response);
    advance(NULL);
}

/* Takes the reference of the body. */
static void send_request(struct request_spec spec, take_fn *take)
{
    spec.timeout_ms += LIMIT_FETCH_MS;
    spec.limit = spec.limit ? spec.limit : LISTING_BYTES;
    take_response = take;
    fetcher.request = connection_send(&spec, on_response, NULL);
    json_decref(spec.body);
}

static void send_start(void)
{
    json_t *body = JSON_OBJECT({"request_id", json_text(spool.request_id)});
    send_request((struct request_spec){.path = RECORDING_OP("start"), .body = body}, take_start);
}

static void send_end(void)
{
    json_t *body = JSON_OBJECT({"recording_id", json_text(spool.recording_id)});
    send_request((struct request_spec){.path = RECORDING_OP("end"), .body = body}, take_manifest);
}

/* What we have is discarded inside the computer, whose disk is small. */
static void listen_for_segments(void)
{
    json_t *body = JSON_OBJECT({"recording_id", json_text(spool.recording_id)},
                               {"after", json_integer((json_int_t)spool.fetched)},
                               {"discard", json_true()}, {"wait_ms", json_integer(HOLD_MS)});
    send_request(
        (struct request_spec){.path = CARREL_OP("segments"), .body = body, .timeout_ms = HOLD_MS},
        take_listing);
    fetcher.listening = true;
}

static void fetch_segment(const json_t *segment)
{
    struct error fault;
    if (!segment_check(segment, spool.recording_id, &fault)) {
        note_segment(NULL, &fault);
        return;
    }
    send_request((struct request_spec){.path = CARD_DATA_PATH,
                                       .body = segment_request(segment),
                                       .limit = segment_answer_limit(segment),
                                       .raw = true},
                 take_segment);
}

/* Takes the next step that the recording's state calls for. False if there is none. */
static bool step(void)
{
    if (!spool.request_id)
        return false;
    if (!spool.recording_id)
        send_start();
    else if (json_array_size(fetcher.waiting) > 0)
        fetch_segment(json_array_get(fetcher.waiting, 0));
    else if (fetcher.ending)
        conclude();
    else if (!fetcher.wanted || fetcher.must_end || fetcher.cause.text[0])
        send_end();
    else if (!fetcher.cannot_list)
        listen_for_segments();
    else
        return false;
    return true;
}

static void advance(UNUSED void *arg)
{
    while (!fetcher.request && !timer_running(&fetcher.pause) && step())
        continue;
    fetcher_settled = !spool.request_id || (fetcher.wanted && spool.recording_id);
}

bool fetcher_start(struct error *err)
{
    if (!setting_number(CARREL_MAX_RECORDING_BYTES, &fetcher.max_bytes, err))
        return false;
    if (!fetcher.waiting)
        fetcher.waiting = json_array();
    fetcher.wanted = spool.request_id || ask_for_recording(err);
    bool asked = fetcher.wanted;
    advance(NULL);
    return asked;
}

void fetcher_stop(void)
{
    fetcher.wanted = false;
    if (fetcher.listening || timer_running(&fetcher.pause))
        cancel_request();
    advance(NULL);
}

void fetcher_abandon(const char *cause)
{
    fetcher.wanted = false;
    cancel_request();
    if (spool.request_id) {
        error_fill(&fetcher.cause, ERROR_FAILED, "%s", cause);
        conclude();
    }
    advance(NULL);
}
