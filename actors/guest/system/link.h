/* The private line from the driver, or an app's server, to init.
 *
 * A request is one line of JSON, {"op": ...}, and so is its answer. Init waits for no other
 * program, so a call may block. Init sends LINK_SIGNAL when an answer might have changed. */
#pragma once

#include <signal.h>

#include "actors/runtime/loop/loop.h"
#include "proto/json.h"

#define LINK_VARIABLE "CARREL_INIT_LINK"
#define LINK_FD 3
#define LINK_LISTEN_FD 4 /* the driver's listening socket */
#define LINK_SIGNAL SIGUSR1

/* Whether init started this process. */
bool link_present(void);

/* Returns what init has for this role, as a new object, and calls `on_news` from then on. */
json_t *link_open(loop_fn *on_news, struct error *err);

/* Takes the reference of `params`, which may be NULL. Returns a new object, or NULL on failure. */
json_t *link_call(const char *op, json_t *params, struct error *err);

/* The same for a request whose answer is a descriptor. Gives -1 on failure. */
int link_call_for_fd(const char *op, struct error *err);

/* Has init stop the apps and all other processes of the user, or let them go on. Init ends a pause
 * by itself when we die, or have not asked again for a while. Asking again gives whether the pause
 * has held without a break. Outside a computer it does nothing, and gives true. */
bool link_pause(bool held);
