/* Every kind of fault: who commits it, when, and what it may cost. */
#pragma once

#include <sys/types.h>

#include "tests/faults/dice.h"

/* A computer's life, in order. */
enum phase {
    PHASE_NONE,
    PHASE_BUILDING, /* its helper has not yet printed its line */
    PHASE_BOOTING,
    PHASE_IDLE,
    PHASE_ACTING, /* one action is at the driver, and more wait */
    PHASE_CLOSING,
    PHASE_COUNT
};

#define IN(phase) (1U << PHASE_##phase)
#define IN_START (IN(BUILDING) | IN(BOOTING))
#define IN_USE (IN(IDLE) | IN(ACTING))
#define IN_ANY (IN_START | IN_USE | IN(CLOSING))

/* The worst that may become of the computer. */
enum fate {
    FATE_UNHARMED, /* no call fails */
    FATE_KEPT,     /* the calls in flight may fail, but not a start, and the others run */
    FATE_SHAKEN,   /* the same, but a start may fail */
    FATE_LOST,     /* it must be found lost */
    FATE_OPEN,     /* any outcome, as long as there is one */
};

enum trait {
    TRAIT_REAL = 1,      /* needs a real computer */
    TRAIT_NEW_ACTOR = 2, /* may cost the actor its life */
    TRAIT_LIES = 4,      /* is well-formed but untrue, so replies prove nothing about actions */
    TRAIT_ERRAND = 8,    /* is committed in an errand, which needs root */
    TRAIT_DOCKER = 16,   /* needs the docker provider */
    TRAIT_FORKS = 32,    /* needs a guest that CRIU can restore */
    TRAIT_HTTP = 64,     /* needs a server that listens */
};

enum direction {
    TO_SUPERVISOR,
    TO_ACTOR,
};

struct cue;
struct passage;
struct trial;
struct visit;

struct fault {
    const char *name;
    unsigned phases;
    enum fate fate;
    unsigned traits;
    const char *logged; /* a pattern that a line of the log must then match; may be NULL */

    /* Who commits it: one of these is set, unless it is for an errand. */
    bool (*strike)(struct trial *trial);     /* the trial itself; false if it came too late */
    void (*mangle)(struct passage *passage); /* the proxy, in place of passing a message on */
    void (*misanswer)(struct visit *visit);  /* the stand-in driver, in place of an answer */
    void (*misbehave)(struct cue *cue);      /* the stand-in helper, as the phase ends */

    /* Finds the process to strike ahead of a close, which is over sooner than such a search. */
    pid_t (*aim)(const struct trial *trial);

    enum direction direction; /* of the message to mangle */
    const void *detail;       /* for a function that serves several faults */
};

/* Each adds its module's faults. */
void proxy_enlist(void);
void rogue_enlist(void);
void operator_enlist(void);
void helper_enlist(void);
void driver_faults_enlist(void);
void client_faults_enlist(void);
void signal_faults_enlist(void);
void errand_faults_enlist(void);
void http_faults_enlist(void);

/* Copies the faults, each named "<family>/<its name>". */
void catalogue_add(const char *family, const struct fault *faults, size_t count);

/* Every process of the harness has the same list, so an index names a fault. */
void catalogue_open(void);
size_t catalogue_count(void);
const struct fault *catalogue_at(size_t index);

const char *phase_name(enum phase phase);

#define MOST_FAULT_KINDS 512
