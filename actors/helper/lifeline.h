/* Whether the helper should go on. It is written as straight-line code, and every long wait in it
 * turns the event loop, so that it can be told to stop at any moment. */
#pragma once

#include <sys/types.h>

#include "actors/runtime/process/child.h"

/* From now on SIGTERM, SIGINT and SIGHUP end the lifeline, as does the end of `fd` unless -1. */
void lifeline_open(int fd);

/* Ends it from within, as a cancel does. */
void lifeline_end(void);

/* Ends it with a cause, such as when the computer has died. The first cause is kept. */
void lifeline_cut(const char *format, ...) PRINTF(1, 2);

/* Takes back a lifeline_cut(), before another computer is brought up. Any other end stands. */
void lifeline_forgive(void);

/* What was given to lifeline_cut(), or NULL. */
const char *lifeline_cause(void);

/* Handles what is pending. False, with ERROR_CANCELLED, once the lifeline has ended. */
bool lifeline_check(struct error *err);

/* Turns the loop until the lifeline ends. */
void lifeline_wait(void);

/* Turns the loop until a callback sets the flag. False if the lifeline ends first. */
bool lifeline_wait_flag(const bool *flag, struct error *err);

/* Turns the loop until the descriptor, which may be -1, can be read. False if the child or the
 * lifeline ends first, or the time is up; only the lifeline sets `err`. */
bool lifeline_wait_readable(int fd, const struct child_watch *child, int64_t timeout_ms,
                            struct error *err);

/* Waits for a child and reaps it. If the lifeline ends first, kills it, waits, and gives false. */
bool lifeline_wait_child(pid_t pid, int *status, struct error *err);

/* Takes a flock(2) of that kind, however long that takes. */
bool lifeline_wait_lock(int fd, int kind, struct error *err);
