/* What a trial and the stand-ins of one computer share. It is a file that each of them maps, so it
 * outlives whichever is killed, and the product carries none of it. */
#pragma once

#include <sys/types.h>

#include "tests/faults/catalogue.h"

/* Names the folder of the cues to the stand-ins. */
#define CUE_FOLDER_VARIABLE "CARREL_FAULTS_CUES"

#define CUE_NO_FAULT (-1)
#define MOST_LEDGER_ENTRIES 2048

struct cue {
    /* The trial's orders. */
    int fault; /* an index into the catalogue */
    enum phase fault_phase;
    struct dice dice;
    _Atomic int spared;      /* so many chances for the fault are let pass first */
    _Atomic enum phase gate; /* where the stand-in helper waits, until this is PHASE_NONE */
    _Atomic int rogues;      /* so many of the next actors are rogues */
    _Atomic bool mute;       /* the request at the gate is never answered */

    /* What has happened. */
    _Atomic enum phase phase;
    _Atomic enum phase fired; /* when the fault was committed, or PHASE_NONE */
    _Atomic bool at_gate;
    _Atomic pid_t actor, helper;
    _Atomic int actors;
    char folder[128]; /* the computer's own; set by its first actor */

    /* The numbers of the actions that reached the stand-in driver. */
    int64_t ledger[MOST_LEDGER_ENTRIES];
    _Atomic size_t applied;
};

/* A blank cue, which the next new computer will take. */
struct cue *cue_offer(const char *cue_folder);

/* A stand-in's way to the cue of the computer with that run folder. */
struct cue *cue_take(const char *folder);

void cue_close(struct cue *cue);

/* "" until an actor has taken the cue. */
const char *cue_computer_id(const struct cue *cue);

/* One that does nothing, for a computer that is to be left alone. */
const struct fault *cue_fault(const struct cue *cue);

/* Offers a chance for the fault. True, at most once, when the caller is to commit it now. */
bool cue_fire(struct cue *cue);

/* Blocks, if the trial wants to strike in this phase, until it has. */
void cue_pass_gate(struct cue *cue, enum phase phase);
