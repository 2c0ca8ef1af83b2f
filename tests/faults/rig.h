/* A worker's surroundings: its folders, its server, and a witness computer, which no fault touches
 * and which must go on answering. They serve one trial after another. */
#pragma once

#include "tests/faults/cue.h"
#include "tests/faults/server.h"

#define TOOL_ACT "act_on_build_computer"
#define TOOL_RUN "run_on_build_computer"

/* For root, each is a small disk: one for copies and saves, and one for evidence. */
#define RIG_HOST "host"
#define RIG_STATE "state"

/* Once in a worker's life. */
void rig_make(void);

/* A path in the worker's folder. The caller frees it. */
char *rig_path(const char *name);

/* What rig_fail() will say was under way. It is copied. */
void rig_set_label(const char *label);

/* Reports a broken invariant, with the server's log, clears up, and ends the worker. */
_Noreturn void rig_fail(const char *format, ...) PRINTF(1, 2);

/* Starts the server and the witness, unless they run. */
void rig_open(void);

/* Ends the server, if it runs, in good order, and checks that nothing is left of it. */
void rig_close(void);

/* Waits for a server that a fault has told to end. */
void rig_await_end(void);
void rig_end_server(void);

/* The two steps of a start. The cue may be filled in between them. */
struct cue *rig_offer_cue(void);
struct request *rig_start_computer(const char *provider);

void rig_ask_witness(void);

/* Waits until no process or file is left but those of a running server and its witness. */
void rig_await_nothing_left(void);

/* Appends the log since the last call, and checks that no sanitizer has reported. */
void rig_read_log(struct buf *out);
