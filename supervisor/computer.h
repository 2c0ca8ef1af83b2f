/* One computer's life, as the supervisor sees it: its calls, its actors, and its end. */
#pragma once

#include "supervisor/actor.h"
#include "supervisor/call.h"

#define LIMIT_RESTARTS 10 /* within: */
#define RESTART_WINDOW_MS 60000

enum computer_state {
    COMPUTER_STARTING = 1,
    COMPUTER_READY,
    COMPUTER_CLOSING,
    COMPUTER_UNCONFIRMED, /* a close failed, and may be tried again */
    COMPUTER_ENDING,      /* nothing is left but the actor, which has been killed */
    COMPUTER_ENDED,
    COMPUTER_STATE_COUNT
};

struct computer {
    TAILQ_ENTRY(computer) link;
    char id[37];
    enum computer_state state;
    int64_t started_ms;
    json_t *facts; /* from its actors' status reports */
    char *cause;   /* why it was lost, until a close has been told of its end */
    json_t *end;   /* the answer with which its close succeeded */

    struct folder folder;
    struct control *control;
    struct actor actor;
    int helper_status; /* where we reaped the helper, else -1 */
    bool held;

    struct calls calls;   /* those that its actor has, in order */
    struct calls waiters; /* closes, and a failed start, until the teardown is over */
    size_t call_count;
    uint64_t last_call_id;

    int restarts, closing_restarts;
    int64_t deaths_ms[LIMIT_RESTARTS];
    size_t death_count;
    bool restart_asked;
    struct timer pause;

    loop_fn *on_rest;
};

/* Takes the call; on failure, answers it and gives NULL. `on_rest` is called with the computer,
 * from the loop, when it has become UNCONFIRMED or ENDED. */
struct computer *computer_start(struct call *start, loop_fn *on_rest);

/* Takes the call, and answers it now or later. */
void computer_submit(struct computer *computer, struct call *call);

/* Its asker has cancelled a call that a computer has. */
void computer_cancel(struct call *call);

void computer_close(struct computer *computer);

/* A held computer begins no calls. */
void computer_hold(struct computer *computer, bool held);

/* A child of ours has ended or stopped. False if it is none of this computer's. */
bool computer_take_child(struct computer *computer, pid_t pid, int status);

/* Its row in the list of computers, as a new object. */
json_t *computer_describe(const struct computer *computer);

/* For one that has ENDED. */
void computer_free(struct computer *computer);

/* Answers a call that names no open computer. */
void computer_refuse_unknown(struct call *call);
