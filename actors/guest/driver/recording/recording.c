#include "actors/guest/driver/recording/recording.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/guest/protocol/home.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "proto/limits.h"
#include "proto/text.h"

/* For the recorder's first frame, and for its last. */
#define LIMIT_RECORDER_ANSWER_MS 15000

static struct recording *recordings[LIMIT_REMEMBERED_RECORDINGS];
static size_t recording_count;
static loop_fn *on_change;
static void *change_arg;

void recording_on_change(loop_fn *fn, void *arg)
{
    on_change = fn;
    change_arg = arg;
}

struct recording *recording_at(size_t index)
{
    return index < recording_count ? recordings[index] : NULL;
}

struct recording *recording_find(const char *id, struct error *err)
{
    for (size_t i = 0; i < recording_count; i++)
        if (text_is(recordings[i]->id, id))
            return recordings[i];
    return error_null(err, ERROR_INVALID_ARGUMENT, "there is no recording %.100s", id);
}

static void take_news(struct recording *recording, const json_t *news)
{
    json_t *segment = json_object_get(news, "segment");
    if (segment)
        json_array_append(json_object_get(recording->manifest, "segments"), segment);
    json_to_error(news, &recording->cause);
    JSON_COPY_MEMBERS(recording->manifest, news, "started_at");
    if (json_object_get(news, "started_at") && recording->state == RECORDING_STARTING) {
        recording->state = RECORDING_RUNNING;
        timer_stop(&recording->deadline);
    }
}

static void read_news(struct recording *recording)
{
    ssize_t got;
    while ((got = fd_read_some(recording->news_fd, &recording->unread, 4 * KIB)) > 0)
        continue;
    if (got == 0 || errno != EAGAIN)
        watch_stop(&recording->news);
    for (const char *end; (end = strchr(buf_text(&recording->unread), '\n'));) {
        size_t size = (size_t)(end - recording->unread.data) + 1;
        json_auto_t *news = json_parse(recording->unread.data, size);
        take_news(recording, news);
        buf_drop_front(&recording->unread, size);
    }
}

static void on_news(void *arg)
{
    read_news(arg);
    on_change(change_arg);
}

static void close_manifest(struct recording *recording)
{
    json_t *manifest = recording->manifest;
    /* The last frame falls on a tick of the frame rate, which may be just ahead. */
    const json_t *segments = json_object_get(manifest, "segments");
    const char *last_frame =
        json_get_text(json_array_get(segments, json_array_size(segments) - 1), "ended_at", "");
    const struct timestamp now = text_timestamp(loop_epoch_us(), 3);
    JSON_PUT(manifest,
             {"ended_at", json_text(strcmp(last_frame, now.text) > 0 ? last_frame : now.text)});
    if (recording->cause.code == ERROR_LIMIT_EXCEEDED) {
        JSON_PUT(manifest, {"ended_by", json_string("limit")});
    } else if (recording->cause.text[0]) {
        JSON_PUT(manifest, {"ended_by", json_string("error")},
                 {"error", json_text(recording->cause.text)});
    }
}

static void on_exit_status(void *arg, int status)
{
    struct recording *recording = arg;
    read_news(recording);
    if (status == 0 && recording->state != RECORDING_ENDING)
        error_fill(&recording->cause, ERROR_INTERNAL,
                   "something in the computer stopped the recorder");
    else if (status != 0 && !recording->cause.text[0])
        error_fill(&recording->cause, ERROR_INTERNAL, "the recorder %s", child_ending(status).text);
    recording->state = RECORDING_ENDED;
    timer_stop(&recording->deadline);
    watch_stop(&recording->news);
    fd_close(&recording->news_fd);
    fd_close(&recording->lifeline_fd);
    buf_free(&recording->unread);
    close_manifest(recording);
    on_change(change_arg);
}

static void on_deadline(void *arg)
{
    struct recording *recording = arg;
    error_fill(&recording->cause, ERROR_TIMEOUT,
               "the recorder did not answer within %d ms (LIMIT_RECORDER_ANSWER_MS)",
               LIMIT_RECORDER_ANSWER_MS);
    child_signal(&recording->process, SIGKILL);
}

static char *path_of(const char *name)
{
    return xformat("%s/" RECORDINGS_FOLDER "/%s", home_root_of(RECORDINGS_FOLDER), name);
}

static bool spawn(struct recording *recording, const struct recording_options *options,
                  struct error *err)
{
    AUTO_FREE char *parent = path_of(""), *folder = path_of(recording->id);
    AUTO_FD int in_fd = -1, lifeline_fd = -1, news_fd = -1, out_fd = -1;
    if (!file_make_folders(AT_FDCWD, folder, 0700, err) || !fd_pipe(&in_fd, &lifeline_fd, err) ||
        !fd_pipe(&news_fd, &out_fd, err))
        return false;
    AUTO_FREE char *program = places_beside("carrel-record");
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, program, recording->id);
    words_format(&argv, "%d", options->fps);
    words_format(&argv, "%d", options->max_edge);
    words_add(&argv, options->cursor ? "cursor" : "no-cursor");
    const struct child_spec spec = {
        .argv = words_list(&argv),
        .cwd = parent,
        .fds = {in_fd, out_fd, STDERR_FILENO},
        .fd_count = 3,
    };
    pid_t pid = child_spawn(&spec, err);
    if (pid < 0)
        return false;
    if (!child_watch(&recording->process, pid, on_exit_status, recording))
        return error_errno(err, "watch the recorder");
    recording->lifeline_fd = fd_take(&lifeline_fd);
    recording->news_fd = fd_take(&news_fd);
    fd_set_nonblocking(recording->news_fd);
    watch_start(&recording->news, recording->news_fd, EV_READ, on_news, recording);
    timer_start(&recording->deadline, LIMIT_RECORDER_ANSWER_MS, on_deadline, recording);
    return true;
}

static void forget_oldest_ended(void)
{
    size_t index = 0;
    while (recordings[index]->state != RECORDING_ENDED)
        index++;
    json_decref(recordings[index]->manifest);
    free(recordings[index]->request_id);
    free(recordings[index]);
    for (recording_count--; index < recording_count; index++)
        recordings[index] = recordings[index + 1];
}

static bool has_failed_to_start(const struct recording *recording)
{
    return recording->state == RECORDING_ENDED &&
           !json_object_get(recording->manifest, "started_at");
}

struct recording *recording_start(const struct recording_options *options, struct error *err)
{
    size_t running = 0;
    for (size_t i = 0; i < recording_count; i++) {
        if (text_is(recordings[i]->request_id, options->request_id) &&
            !has_failed_to_start(recordings[i]))
            return recordings[i];
        running += recordings[i]->state != RECORDING_ENDED;
    }
    if (running >= LIMIT_RUNNING_RECORDINGS)
        return error_null(err, ERROR_LIMIT_EXCEEDED,
                          "%d recordings are running (LIMIT_RUNNING_RECORDINGS); end one first",
                          LIMIT_RUNNING_RECORDINGS);
    AUTO_FREE struct recording *recording = xalloc(sizeof(*recording));
    int prefix = snprintf(recording->id, sizeof(recording->id), "rec-");
    text_random_hex(recording->id + prefix, sizeof(recording->id) - 1 - (size_t)prefix);
    if (!spawn(recording, options, err))
        return NULL;
    recording->request_id = xstrdup(options->request_id);
    recording->manifest =
        JSON_OBJECT({"recording_id", json_text(recording->id)}, {"scope", json_string("display")},
                    {"format", json_text(RECORDING_FORMAT)}, {"fps", json_integer(options->fps)},
                    {"cursor", json_boolean(options->cursor)}, {"source", json_string("stream")},
                    {"segments", json_array()});
    if (recording_count == COUNT_OF(recordings))
        forget_oldest_ended();
    return recordings[recording_count++] = TAKE(recording);
}

void recording_end(struct recording *recording, const char *reason)
{
    if (recording->state >= RECORDING_ENDING)
        return;
    recording->state = RECORDING_ENDING;
    JSON_PUT(recording->manifest, {"ended_by", json_text(reason)});
    fd_close(&recording->lifeline_fd);
    timer_start(&recording->deadline, LIMIT_RECORDER_ANSWER_MS, on_deadline, recording);
}

void recording_discard(struct recording *recording, size_t count)
{
    const json_t *segments = json_object_get(recording->manifest, "segments");
    for (; recording->discarded < MIN(count, json_array_size(segments)); recording->discarded++) {
        AUTO_FREE char *path =
            path_of(json_get_text(json_array_get(segments, recording->discarded), "path", ""));
        unlink(path);
    }
}

void recording_forget_all(void)
{
    for (size_t i = 0; i < recording_count; i++) {
        struct recording *recording = recordings[i];
        recording_end(recording, "error");
        child_signal(&recording->process, SIGKILL);
        if (recording->process.pid)
            poll(&(struct pollfd){recording->process.pidfd, POLLIN}, 1, LIMIT_RECORDER_ANSWER_MS);
        AUTO_FREE char *folder = path_of(recording->id);
        file_remove_tree(AT_FDCWD, folder, NULL);
        recording->request_id[0] = '\0';
    }
}
