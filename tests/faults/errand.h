/* An errand is a trial of another form: a real computer saves, copies, resets, records or forks,
 * and meets one mishap in the middle of it. The verdict comes from files and processes, seen from
 * the host.
 */
#pragma once

#include "tests/faults/rig.h"

struct errand;

enum chore_id {
    CHORE_SAVE,
    CHORE_COPY_IN,
    CHORE_COPY_OUT,
    CHORE_RESET,
    CHORE_RECORD,
    CHORE_SNAPSHOT,
    CHORE_RESTORE,
    CHORE_COUNT
};

enum mishap_trait {
    MISHAP_AHEAD = 1,    /* begins before the call, and lasts until its end */
    MISHAP_IN_PAUSE = 2, /* waits until the app is seen to be stopped */
    MISHAP_SLOW = 4,     /* carrel-transfer is frozen meanwhile, or it would be done first */
    MISHAP_DOCKER = 8,   /* has no meaning on the local provider */
    MISHAP_NO_VIDEO = 16 /* may end the recording, which the evidence must then say */
};

struct mishap {
    const char *name;
    unsigned chores; /* a bit for each that it can befall */
    enum fate fate;
    pid_t (*aim)(const struct errand *errand); /* may be NULL */
    bool (*strike)(struct errand *errand);     /* false if it came too late */
    void (*mend)(struct errand *errand);       /* ends one that passes; may be NULL */
    unsigned traits;
};

/* The `detail` of an errand's fault. */
struct errand_kind {
    enum chore_id chore;
    const struct mishap *mishap;
};

struct errand {
    const struct fault *fault;
    enum chore_id chore;
    const struct mishap *mishap;
    struct dice dice;
    struct cue *cue;

    pid_t init;
    char *sandbox_id;
    char *container;  /* its id, on Docker */
    char *home, *tmp; /* the computer's, as the host reaches them */

    struct request *call; /* the one that the mishap befalls */
    struct request *close;
    pid_t target;
    int ballast[2]; /* what keeps disks full */
    bool struck;
};

/* Gives whether the fault was committed. It returns only if every invariant held. */
bool errand_run(size_t fault_index, struct dice dice);

/* Takes the reference, and does not wait. */
struct request *errand_call(const struct errand *errand, const char *tool, json_t *arguments);
void errand_await(const struct request *request);

/* Runs a command in the computer, which must succeed. Takes the reference. */
void errand_command(const struct errand *errand, json_t *argv);

/* A process of the computer, or 0. */
pid_t errand_find(const struct errand *errand, const char *pattern);
pid_t errand_find_transfer(const struct errand *errand);

/* The mishap's steps. Aiming takes time, and so comes before the call. */
void errand_aim(struct errand *errand);
void errand_strike(struct errand *errand);
void errand_mend(struct errand *errand);

/* Whether the computer should still be there. */
bool errand_survives(const struct errand *errand);

/* Closes the computer, if need be, and waits until nothing is left of it. */
void errand_close(struct errand *errand);

/* Each takes a started computer through its chore, closes it, and judges. */
void errand_move_files(struct errand *errand);
void errand_record(struct errand *errand);
void errand_fork(struct errand *errand);

/* Relative to the home, or to the host's disk. The bundle's one path is the desk. */
#define DESK "desk"
#define WORK DESK "/work"

#define SEED_EDITION 1

#define APP_COMMAND "scribe.pl (app|ending)"
#define CRIU_COMMAND "/criu (dump|restore) --no-default"
#define RECORDER_COMMAND "carrel-record"
