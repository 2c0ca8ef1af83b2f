/* What the supervisor, an actor and its helper agree on, beside the form of their messages. */
#pragma once

/* What a helper says of its computer, for the start's result, the status and the evidence. */
#define COMPUTER_FACTS "sandbox_id", "provider", "base", "environment"

/* In a computer's run folder: the supervisor's socket for operators. */
#define CONTROL_SOCKET "control"

/* What a call on a lost computer fails with, given the cause. */
#define LOSS_FORMAT "The computer is lost: %s. Close it, and start another."
#define CUT_OFF_TEXT "The computer was closed before the call had ended."

#define NO_SNAPSHOT_TEXT                                                                           \
    "No snapshot has this id, or it has been closed. snapshot_build_computer makes one, and "      \
    "list_build_computers lists those that are kept."

/* How `carrel-helper up` ends. */
enum helper_exit {
    EXIT_TORN_DOWN = 0,
    EXIT_LEFTOVERS = 1,
    EXIT_NEVER_UP = 2,
};

/* An actor is run as `carrel-actor FOLDER LINK`, with these descriptors. */
enum actor_fd {
    ACTOR_FD_HELPER_OUT = 3, /* our ends of the helper's stdout, a socket, and of its stderr */
    ACTOR_FD_HELPER_ERR,
    ACTOR_FD_SERVER, /* a pidfd of the supervisor */
    ACTOR_FD_CALLS,  /* memory for the large messages of each direction */
    ACTOR_FD_ANSWERS,

    /* Only a computer's first actor has these: the helper's own ends, to start it with. */
    ACTOR_FD_SPAWN_IN,
    ACTOR_FD_SPAWN_OUT,
    ACTOR_FD_SPAWN_ERR,

    ACTOR_FD_COUNT
};
