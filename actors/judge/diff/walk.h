/* What the parts of the comparison share. */
#pragma once

#include "actors/judge/diff/diff.h"

/* A zeroed path is the top of the content. */
struct walk {
    const struct diff_options *options;
    struct changes *changes;
    struct buf before_path, after_path;
};

/* The sizes of the paths before a step. */
struct step {
    size_t before, after;
};

struct step walk_to_key(struct walk *walk, const char *key);
struct step walk_to_index(struct walk *walk, size_t before, size_t after);
void walk_back(struct walk *walk, struct step step);

/* Adds a change at the present place. Its kind follows from which of its values it has. */
void walk_note(struct walk *walk, struct change change);

/* Each starts at its own value, and takes NULL for one that is missing. */
void diff_tree(struct walk *walk, json_t *before, json_t *after, const char *name);
void diff_sheets(struct walk *walk, json_t *before, json_t *after);
void diff_tables(struct walk *walk, json_t *before, json_t *after);
