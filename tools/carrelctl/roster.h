/* The computers of this user's living servers, found without asking any server.
 *
 * With CARREL_RUN_DIR set they are those of that run folder. Otherwise they are those of the usual
 * one, and of any other that a running actor names. All that is returned lives for good. */
#pragma once

#include <sys/types.h>

#include "proto/json.h"

/* How much of an id the tables show. */
#define SHORT_ID_LENGTH 8

struct running_computer {
    struct running_computer *next;
    const char *id, *folder;
    pid_t server_pid, actor_pid, helper_pid; /* as /proc has them; 0 where it does not */
};

/* Sets *first, to NULL if there are none. */
bool roster_list(const struct running_computer **first, struct error *err);

/* The one computer whose id starts so; else NULL, with an error that names the candidates. */
const struct running_computer *roster_find(const char *short_id, struct error *err);

/* The snapshots of those servers, as a new array. Call roster_list() first. */
json_t *roster_snapshots(void);

/* Looks again: whether the computer is still there, and its server alive. */
bool roster_is_live(const struct running_computer *computer);
