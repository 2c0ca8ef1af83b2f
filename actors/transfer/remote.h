/* The computer's files, through its driver (guest/driver/files.h). These calls block. */
#pragma once

#include <signal.h>

#include "proto/computer.h"
#include "proto/json.h"

/* Set by a signal. Every call then fails with ERROR_CANCELLED, but for remote_discard(). */
extern volatile sig_atomic_t remote_cancelled;

/* `order` has a "socket" or a "base_url", and a "control_token". */
void remote_open(const json_t *order);
void remote_close(void);

struct remote_call {
    const char *operation;
    const char *path; /* may be NULL */
    const char *body;
    size_t body_size;
    struct buf *reply; /* emptied first; may be NULL */
    size_t reply_limit;
    bool deaf; /* once it is sent, a cancel waits for its answer */
};

bool remote_call(const struct remote_call *call, struct error *err);

/* Has the computer end the transfer, without waiting long. */
void remote_discard(void);

/* A path in the computer as a tool takes it, made absolute and plain. The caller frees it. */
char *remote_path(const char *given);
