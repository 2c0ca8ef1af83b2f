/* One layer of an image, as a list of commands that any builder can run.
 *
 * Each step runs as root inside the image, with a clean environment, and sees:
 *   BUILD_IN         the layer's inputs, read-only;
 *   BUILD_DOWNLOADS  what it has fetched, kept until the layer is finished so that a retry goes on;
 *   BUILD_SCRATCH    shared by the steps of one try;
 *   BUILD_HOST       for a download only: the host's mirrors, certificates and credentials.
 * Downloads come first. They have the network, and run on the first `tool_layers` layers, which no
 * app has touched; what they change outside those folders is lost. The other steps have no network,
 * run on all the layers below, and make the layer by what they change.
 *
 * A review stands among the downloads, but has no network, and runs on all the layers below. It may
 * have the download before it run again, and BUILD_SCRATCH may then be emptied. */
#pragma once

#include "actors/helper/image/base.h"
#include "proto/buf.h"
#include "proto/error.h"
#include "proto/words.h"

#define BUILD_IN "/run/build/in"
#define BUILD_DOWNLOADS "/run/build/downloads"
#define BUILD_SCRATCH "/run/build/scratch"
#define BUILD_HOST "/run/build/host"

#define LAYER_KEY_DIGITS 24

/* The exit status of a review that wants the download before it to run again. */
#define REVIEW_AGAIN 75

/* Makes a step's stdin from the stdout of the step before it. */
typedef bool step_feed_fn(const struct buf *previous, struct buf *input, struct error *err);

/* Fills `err` from the output of a step that has failed. False leaves it to the usual wording. */
struct step;
typedef bool step_explain_fn(const struct step *step, const struct base *base, const char *log,
                             struct error *err);

struct step {
    char *label;      /* such as "Downloading mousepad" */
    const char *hint; /* what to do if it fails; may be NULL */
    struct words argv;
    bool download, review;
    step_feed_fn *feed;       /* may be NULL */
    step_explain_fn *explain; /* may be NULL */
};

struct input {
    char *name;
    struct buf content;
    char *path;            /* if set, the host's file or folder is the content */
    struct words left_out; /* of that folder */
};

struct layer {
    char key[LAYER_KEY_DIGITS + 1]; /* a digest of this layer and all below it */
    char *title;
    size_t tool_layers;
    bool names_addresses; /* a download goes where a declaration says; see gate.h */
    struct step *steps;
    size_t step_count;
    struct input *inputs;
    size_t input_count;
};

/* The step is lent until the next is added. Its command is still empty. A download or a review
 * goes before all the other steps. */
struct step *layer_step(struct layer *layer, bool download, const char *format, ...) PRINTF(3, 4);
struct step *layer_review(struct layer *layer, const char *format, ...) PRINTF(2, 3);

/* Begins the step's command with a script from assets/, which becomes an input. */
void layer_script(struct layer *layer, struct step *step, const char *asset);

void layer_asset(struct layer *layer, const char *asset);

/* Adds an input, whose content the caller then writes. It is lent until the next is added. */
struct buf *layer_input(struct layer *layer, const char *name);

/* Adds a file or a folder. Of a folder, app.json is left out, so that it rebuilds nothing, as
 * are the paths that the caller adds to the result, which is lent until the next input is added. */
struct words *layer_input_path(struct layer *layer, const char *name, const char *path);

/* Works out the key, once all is added. */
bool layer_seal(struct layer *layer, const char *key_below, struct error *err);

bool layer_is_key(const char *text);

/* Writes the inputs into a new folder. */
bool layer_stage(const struct layer *layer, const char *folder, struct error *err);

void layer_free(struct layer *layer);
