/* The driver's recordings, each made by a carrel-record process. */
#pragma once

#include "actors/runtime/process/child.h"
#include "proto/json.h"

#define RECORDING_FORMAT "video/mp4; codecs=avc1"
#define LIMIT_RUNNING_RECORDINGS 2
#define LIMIT_REMEMBERED_RECORDINGS 64

struct recording_options {
    const char *request_id;
    int fps, max_edge;
    bool cursor;
};

enum recording_state {
    RECORDING_STARTING,
    RECORDING_RUNNING,
    RECORDING_ENDING,
    RECORDING_ENDED,
};

/* Others only read it, and keep its id, not its address: an ended one is forgotten in time. */
struct recording {
    char id[sizeof("rec-0123456789ab")];
    char *request_id;
    enum recording_state state;
    json_t *manifest;   /* so far; it has started_at once there is a first frame */
    struct error cause; /* why it ended of its own accord, if it did */

    struct child_watch process;
    int lifeline_fd, news_fd;
    struct watch news;
    struct buf unread;
    struct timer deadline;
    size_t discarded;
};

/* Calls fn whenever a recording has started, finished a segment or ended. */
void recording_on_change(loop_fn *fn, void *arg);

/* A request id that is known gives its recording again. NULL on failure. */
struct recording *recording_start(const struct recording_options *options, struct error *err);

/* Asks for the end, which comes later. Asking again changes nothing. */
void recording_end(struct recording *recording, const char *reason);

/* For a restored copy: ends its original's recordings, and deletes their files. */
void recording_forget_all(void);

/* Deletes the files of the first `count` segments. */
void recording_discard(struct recording *recording, size_t count);

struct recording *recording_find(const char *id, struct error *err);

/* From the oldest, and NULL past the newest. */
struct recording *recording_at(size_t index);
