/* One computer's life, as the supervisor sees it: its calls, its actors, and its end. */
#pragma once

#include "supervisor/fleet/actor.h"
#include "supervisor/fleet/call.h"

#define LIMIT_RESTARTS 10 /* within: */
#define RESTART_WINDOW_MS 60000
#define POLICY_TOKEN_DIGITS 48

enum computer_state {
    COMPUTER_STARTING = 1,
    COMPUTER_READY,
    COMPUTER_CLOSING,
    COMPUTER_UNCONFIRMED, /* a close failed, and may be tried again */
    COMPUTER_ENDING,      /* nothing is left but the actor, which has been killed */
    COMPUTER_CLEARING,    /* nothing is left but its folder, which is being removed */
    COMPUTER_ENDED,
    COMPUTER_STATE_COUNT
};

struct computer {
    TAILQ_ENTRY(computer) link;
    char id[37];
    struct owner *owner;
    enum computer_state state;
    int64_t started_ms;
    json_t *facts;     /* from its actors' status reports */
    char *cause;       /* why it was lost, until a close has been told of its end */
    json_t *end;       /* the outcome of its close */
    json_t *spare_for; /* the arguments of the start that it waits for. Its owner cannot see it */
    struct timer wait; /* for that start */
    int64_t lease_ms;  /* 0 for none */
    struct timer lease;
    char policy_token[POLICY_TOKEN_DIGITS + 1];

    struct folder folder;
    struct operator_socket *operators;
    struct actor actor;
    int helper_status; /* where we reaped the helper, else -1 */

    struct calls calls;   /* those that its actor has, in order */
    struct calls waiters; /* closes, and a failed start, until the teardown is over */
    size_t call_count, operator_call_count;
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

/* Takes a call, and answers it now or later. The computer is NULL for one about the whole fleet. */
typedef void supervise_fn(struct computer *computer, struct call *call);
#define OP_DECLARE_HANDLER(name) supervise_fn supervise_##name;
EACH_OP(OP_SKIP, OP_DECLARE_HANDLER)

/* For the calls that its actor serves. */
supervise_fn computer_submit;

/* Its caller has cancelled a call that a computer has. */
void computer_cancel(struct call *call);

/* A child of ours has ended or stopped. False if it is none of this computer's. */
bool computer_take_child(struct computer *computer, pid_t pid, int status);

/* As users see it, such as "ready". */
const char *computer_state_name(const struct computer *computer);

/* The port on the host's loopback that leads to the one with those digits, or 0. */
int computer_forwarded_port(const struct computer *computer, const char *port);

/* Its row in the list of computers, as a new object. */
json_t *computer_describe(const struct computer *computer);

/* For one that has ENDED. */
void computer_free(struct computer *computer);

/* Answers a call that names no open computer. */
void computer_refuse_unknown(struct call *call);

/* Takes its actor's messages. The first argument is the computer. */
actor_fn reports_receive;
