/* Many trials, shared out among workers that run at once, and the count of what they did. */
#pragma once

#include "proto/memory.h"

/* Trials go through the catalogue in laps. A trial's fault, phase and choices follow from the seed
 * and its number alone. */
struct campaign {
    int64_t seed;
    int64_t faults; /* goes on until so many have been committed; 0 for one lap */
    int64_t trial;  /* runs this one alone, `faults` times; -1 for all */
    int64_t jobs;
    const char *build;
    const char *only; /* a pattern for the faults' names; NULL for all */
    bool docker;      /* the faults of that provider, in place of all others */
    bool forks;       /* likewise, those of snapshots */
    bool http; /* the server listens, and the faults of stdio and errands give way to those of HTTP
                */
    bool keep_going; /* however many invariants break */
    bool verbose;
};

/* Prints the counts, and gives whether every invariant held. */
bool campaign_run(const struct campaign *campaign);
