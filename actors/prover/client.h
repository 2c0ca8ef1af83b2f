/* A carrel server of our own, called over MCP as any client would. These calls block. */
#pragma once

#include <signal.h>

#include "proto/ops/op.h"

/* Set by a signal. Every call then fails with ERROR_CANCELLED. */
extern volatile sig_atomic_t client_cancelled;

bool client_open(struct error *err);

/* Waits until the server has closed its computers, and removes our files. */
void client_close(void);

/* A new host path that the server may read and write. The caller frees it. */
char *client_new_path(void);

/* Takes the arguments, and adds the computer's id unless that is NULL. Gives the result as a new
 * object, or NULL. */
json_t *client_call(const struct op *op, const char *computer, json_t *arguments,
                    struct error *err);

/* The same where only success matters. */
bool client_do(const struct op *op, const char *computer, json_t *arguments, struct error *err);
