/* A computer's capture, as proto/capture.h describes it. */
#pragma once

#include "actors/transfer/bundle.h"

struct capture {
    const json_t *order;
    const char *folder; /* the computer's */
    json_t *state;
    json_t *lines;       /* of the steps; NULL if they were lost */
    json_t *declaration; /* of the first app */
};

#define AUTO_CAPTURE __attribute__((cleanup(capture_close)))

/* It fails if there is none, and has the declaration even then. */
bool capture_open(struct capture *capture, const json_t *order, struct error *err);
bool capture_store(const struct capture *capture, struct error *err);
void capture_close(struct capture *capture);

bool capture_is_of_request(const struct capture *capture);
json_t *capture_checkpoints(const struct capture *capture);

/* The checkpoint of that name, or NULL. */
const json_t *capture_find(const struct capture *capture, const char *name);

/* The folder that has the home as it was then. The caller frees it. */
char *capture_home(const struct capture *capture, const json_t *checkpoint);

/* Whether it is named end or end-TASK, and comes after the seed. */
bool capture_is_end(const struct capture *capture, const json_t *checkpoint);

/* What was done between two checkpoints. */
struct span {
    const json_t *base, *end;
    int64_t after; /* its steps are those of a later index, up to the end's */
};

struct span capture_between(const json_t *base, const json_t *end);

/* The work that led to an end: from the end before it; or from the seed, if there is none or the
 * computer was reset meanwhile. */
struct span capture_span(const struct capture *capture, const json_t *end);

/* All that led there from the seed. */
struct span capture_whole_span(const struct capture *capture, const json_t *end);

/* Its steps, as a new array. *other names what else was done, or is NULL. */
json_t *capture_steps(const struct capture *capture, struct span span, const char **other);

/* Whether a window's title had that file's name at the checkpoint; or, with NULL, at any time. */
bool capture_showed(const struct capture *capture, const json_t *checkpoint, const char *path);

/* How long a grade must wait, given how late the app wrote those files. */
int64_t capture_quiet_ms(const struct capture *capture, struct span span,
                         const struct words *files);

/* Makes the home at that checkpoint the seed. A request's app then opens as it was open. */
bool capture_seed_bundle(const struct capture *capture, const json_t *checkpoint,
                         const struct new_bundle *bundle, const struct words *withheld,
                         struct error *err);

/* The steps by which a bundle's app comes to be open as it was for the capture: a new array. */
json_t *capture_opening(const struct capture *capture);
