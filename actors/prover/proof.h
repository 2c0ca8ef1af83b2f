/* The proof of one task. prove.c leads it, and attack.c and witness.c are its parts. Each function
 * that gives false could not go on; what it finds against the task it puts into the proof. */
#pragma once

#include "actors/prover/episode.h"

struct proof {
    const json_t *order, *task;
    const char *name;
    json_t *answer;          /* the right one, if the task asks a question */
    char *seed, *end, *twin; /* homes: at the start, and after two runs of the solution */
    char *bundle;            /* as a folder, for the pictures that its checks name */
    struct words files;      /* those that its checks read, and the documents that it changes */

    int64_t runs, solved, mutants;
    bool is_flaky;
    json_t *survivors, *variants, *notes;
    json_t *near_miss; /* steps that are known to fail; may be NULL */
    json_t *witness;
};

void proof_note(struct proof *proof, const char *format, ...) PRINTF(2, 3);

/* Takes `more`, the other arguments. Gives the grade as a new object, or NULL. */
json_t *proof_grade(const struct episode *episode, json_t *answer, json_t *more, struct error *err);

/* The first check that did not pass, and what it found. The caller frees it. */
char *proof_explain(const json_t *grade);

bool attack_task(struct proof *proof, struct error *err);
bool witness_task(struct proof *proof, struct error *err);
