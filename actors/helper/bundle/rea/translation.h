/* A bundle that REA exported, written again in carrel's format. Its Python is read, and never run.
 * docs/guide/moving-from-rea.md says what becomes of each part. */
#pragma once

#include "actors/helper/bundle/bundle.h"
#include "actors/helper/bundle/rea/python.h"

#define LIMIT_PYTHON_BYTES (16 * MIB)

/* Whether the app of that name, in an agentenv bundle, is one that REA exported. */
bool translation_applies(int root_fd, const char *app);

/* Writes the new folder, and adds to the bundle's `warnings` and `task_faults`. */
bool translation_write(struct bundle *bundle, int root_fd, const char *app, const char *folder,
                       struct error *err);

/* What its parts share. */
struct translation {
    struct bundle *bundle;
    const char *app;
    int from_fd, to_fd; /* the tops of the two bundles */
    bool needs_python;  /* agentenv's base has it, and carrel's have not */
};

struct python *translation_open_python(const struct translation *translation, const char *path,
                                       struct error *err);

/* app.c: the app's folder. */
bool translation_write_app(struct translation *translation, struct error *err);

/* tasks.c: a file in checks/ for each task. */
bool translation_write_tasks(struct translation *translation, struct error *err);

/* installs.c: gives a declaration carrel's own install in place of a download and REA's script for
 * it, and adds the files that are then of no use to `left_out`. */
void translation_adopt_install(struct translation *translation, int app_fd, json_t *declaration,
                               struct words *left_out);
