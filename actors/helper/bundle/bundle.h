/* A computer's apps. A request is rendered to a bundle, and a given bundle is checked and copied,
 * so all that follows reads one format from a folder that nobody else changes. */
#pragma once

#include <sys/types.h>

#include "proto/json.h"

#define LIMIT_BUNDLE_APPS 16

#define BUNDLE_TASK "tasks/smoke.json"
#define BUNDLE_DECLARATION "app.json"
#define BUNDLE_SEED "seed"

struct app {
    char *name;
    char *folder;        /* the copy, which has no seed */
    json_t *declaration; /* in normal form */
    int seed_fd;         /* the seed's listing and then its content, or -1 */
    off_t seed_bytes;
    size_t seed_listing_bytes;
};

struct bundle {
    char *folder;
    struct app apps[LIMIT_BUNDLE_APPS];
    size_t count;
    struct words ignored_steps; /* of BUNDLE_TASK */
    bool from_request;
    char *foreign_path; /* for an agentenv bundle, its folder; there are then no apps */

    const json_t *start; /* its arguments, which are lent */
    struct words warnings;
    char *translation;        /* of a bundle of REA's, if the start has "keep_translation" */
    struct words task_faults; /* of such a bundle's tasks, by its own files and lines */

    const char *task_name; /* that the start asks for, or NULL. It is lent. */
    json_t *task;          /* that one, in normal form */
    struct app overlay;    /* its `files`, as a seed to lay over the others; else it has no name */
    struct words task_names;
    struct words task_paths; /* the folders that were copied for any task */
    struct buf task_stamps;  /* change when one of the tasks does */

    json_t *settings;   /* the secrets' values that a start names, by variable */
    struct app secrets; /* the withheld files, as a last seed; else it has no name */
};

/* Makes `run_folder`/bundle from the `source` and `task` of a start. Free the bundle after a
 * failure too. */
bool bundle_load(struct bundle *bundle, const json_t *start, const char *run_folder,
                 struct error *err);

/* Gives each app that base, and writes the declarations and the task into the copy. */
bool bundle_settle(struct bundle *bundle, const char *base, struct error *err);

void bundle_free(struct bundle *bundle);

/* The apps, the overlay and the secrets, in the order in which their seeds are laid. NULL past the
 * last. */
const struct app *bundle_seed(const struct bundle *bundle, size_t index);

/* For the two loaders: adds an app, with its empty folder, and takes the declaration. */
struct app *bundle_add(struct bundle *bundle, const char *name, json_t *declaration,
                       struct error *err);
