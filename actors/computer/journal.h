/* What a new actor must know of the old one's work. It is a file in the computer's run folder,
 * mapped into memory: a store is as good as written, whenever the process dies. */
#pragma once

#include <sys/types.h>

#include "proto/error.h"

#define JOURNAL_FRAME_ID_BYTES 64

/* Work in the computer that goes on by itself when its call is cancelled, or its actor dies. */
enum unfinished {
    UNFINISHED_NONE,
    UNFINISHED_RESET,
    UNFINISHED_COMMAND,
    UNFINISHED_TRANSFER,
    UNFINISHED_SNAPSHOT,
    UNFINISHED_RENEWAL, /* a whole reset, until the helper has said that the sandbox is new */
    UNFINISHED_BOOT,    /* and then until that is ready */
};

enum holder {
    HOLDER_NONE,
    HOLDER_AGENT,
    HOLDER_OPERATOR,
};

struct journal {
    enum holder holder; /* who may have a key or a button down on purpose */
    enum unfinished unfinished;
    bool input_in_doubt; /* a key or a button may be down, after a call that did not end cleanly */
    uint64_t last_begun; /* calls begin in the order of their ids */
    pid_t helper_pid;
    bool helper_reaped;
    int helper_status;
    bool from_request;
    bool started_ahead; /* as a spare, for a start that is yet to come */

    /* Of tasks. */
    bool capturing;
    bool setup_owed;  /* the task's setup has been begun or undone, and has not ended */
    bool unsettled;   /* the screen was not seen to rest after the last input */
    int64_t input_ms; /* when that ended, by the loop's clock */

    int64_t trajectory_bytes;
    bool trajectory_ended;

    /* Of a whole reset. */
    bool record_after_boot, restored, keep_warm;
    char reset_to[32];

    /* On a driver where an operator's look makes a frame: the agent's latest, and the operator's.
     */
    char agent_frame[JOURNAL_FRAME_ID_BYTES], operator_frame[JOURNAL_FRAME_ID_BYTES];
};

extern struct journal *journal;

/* `folder` must last. */
bool journal_open(const char *folder, struct error *err);

const char *journal_folder(void);
const char *journal_computer_id(void);

/* The path of a file in the folder. The caller frees it. */
char *journal_path(const char *name);
