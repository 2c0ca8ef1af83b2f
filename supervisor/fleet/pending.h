/* A computer's unanswered calls. They are kept here so that they outlive its actor. */
#pragma once

#include "supervisor/fleet/computer.h"

/* Numbers the call, and sends it to the actor. */
void pending_add(struct computer *computer, struct call *call);

/* Sends it again, to a new actor. A call that cannot be sent is failed. */
void pending_post(struct computer *computer, struct call *call);

void pending_remove(struct computer *computer, struct call *call);

/* Fails a call that has been removed, taking the reference of its outcome. A start keeps its
 * failure, among the waiters, until the teardown has said what is left. */
void pending_fail(struct computer *computer, struct call *call, json_t *failure);

/* For the calls whose actor has gone while the computer closes. */
void pending_fail_all(struct computer *computer);

/* Tells the waiters how the teardown ended. */
void pending_answer_waiters(struct computer *computer);

/* The outcome of a call on a lost computer, as a new object. */
json_t *pending_describe_loss(const struct computer *computer, const char *applied);
