/* A trial: one computer is started, used and closed, and meets one fault on the way. */
#pragma once

#include "tests/faults/rig.h"

#define MOST_TRIAL_ACTIONS 2048

struct trial {
    const struct fault *fault;
    enum phase phase;
    struct dice dice;
    struct cue *cue;

    struct request *start, *close;
    struct request *actions[MOST_TRIAL_ACTIONS]; /* each leaves its id in the ledger */
    size_t action_count;
    json_t *sandbox; /* carrel's record of it, read for a fault on Docker */
    bool has_ledger; /* that of a real computer goes with it */
    pid_t target;    /* what the fault has aimed at, if anything */

    /* Set by a fault. */
    bool abandoned; /* the computer has been told to end, so its calls may fail */
    pid_t frozen;   /* to be continued once the witness has answered */
};

/* Gives whether the fault was committed. It returns only if every invariant held. */
bool trial_run(size_t fault_index, enum phase phase, struct dice dice);

/* For faults. `padding` lengthens the request. */
struct request *trial_act(struct trial *trial, size_t padding);
void trial_cancel_all(struct trial *trial);

/* Cancels the start, or closes the computer, without waiting for its calls. */
void trial_abandon(struct trial *trial);
