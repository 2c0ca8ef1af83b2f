/* The actor's side of the evidence spool, whose form proto/evidence.h gives. All that the fetcher
 * knows it first notes here, so a new actor knows the same by reading the journal. */
#pragma once

#include "proto/json.h"

struct spool {
    bool open;
    int recordings, started; /* how many were asked for, and how many of them began */
    int64_t bytes, segments; /* over all recordings; refused segments count as segments */

    /* Of the latest recording. The ids are NULL once it has ended. */
    char *request_id, *recording_id;
    int64_t fetched; /* the number of its segments that were kept or refused */
    json_t *ending;  /* NULL until it has ended */
};

/* For reading. spool_note() changes it. */
extern struct spool spool;

/* Makes the spool, unless it is open. From then on it also takes the action log. */
bool spool_create(json_t *computer, struct error *err);

/* Opens the spool that an earlier actor left. False if there is none. */
bool spool_resume(void);

/* Whether there is a spool, or the archive that was made of it. */
bool spool_has_evidence(void);

/* Notes an event, whose reference is taken. It takes effect even if it cannot be written yet. */
bool spool_note(const char *kind, json_t *event, struct error *err);

/* Stores the next segment of the latest recording, and gives its name, which the caller frees. */
char *spool_store(const struct buf *video, struct error *err);

/* The same under a name that the caller has made. */
bool spool_store_as(const char *name, const struct buf *content, struct error *err);

/* Adds a line to the trajectory. */
bool spool_add_step(const json_t *line, struct error *err);

/* The caller frees it. */
char *spool_folder(void);

/* Nothing more is written. A spool in which no recording began is removed. False if its disk
 * still refuses what is to be written. */
bool spool_close(void);
