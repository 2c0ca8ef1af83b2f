/* What a solution did to one file, and which parts of that differ from run to run. */
#pragma once

#include "actors/judge/diff/diff.h"
#include "actors/judge/order.h"

struct edit {
    struct order *order;
    const char *file;
    struct document *seed, *end;
    struct document *twin; /* NULL without one, and then general rules tell the noise */
    enum shape shape;
    struct changes changes; /* from the seed to the end; none if either has an error */

    json_t *noisy_paths;   /* in the end's content */
    json_t *noisy_gaps;    /* where the twin has something more */
    json_t *steady_pieces; /* for each noisy line or paragraph, the piece of it that stays */
};

#define AUTO_EDIT __attribute__((cleanup(edit_close)))

void edit_open(struct edit *edit, struct order *order, const char *file);
void edit_close(struct edit *edit);

/* The changes from one form of the file to another. */
void edit_diff(const struct edit *edit, struct document *before, struct document *after,
               struct changes *changes);

/* Whether a value that the solution made, at that path of the end's content, is noise. */
bool edit_is_noise(const struct edit *edit, const char *path, const char *name,
                   const json_t *value);

/* The same for what a change that leads to the end has made. */
bool edit_made_noise(const struct edit *edit, const struct change *change);

/* Whether the check is valid, and passes on the end and the twin. A rest_unchanged is judged beside
 * `checks`. */
bool edit_passes(const struct edit *edit, const json_t *checks, const json_t *check);

/* Visits each string, number, truth, null and bare element at and below a node, but for the names
 * of elements. `path` is the node's, and `name` its key. */
typedef void leaf_fn(void *arg, const char *path, const char *name, json_t *leaf);
void leaves_visit(json_t *node, const char *path, const char *name, leaf_fn *visit, void *arg);
