/* The computer's calls, served singly and in order, each answered exactly once. */
#pragma once

#include "proto/msg.h"

/* Takes a message from the supervisor. False for one that it should not have sent. */
bool queue_receive(struct msg *msg, struct error *err);

/* The computer has gone by itself: every call fails with the cause, from now on. */
void queue_lose(const char *cause);

/* The supervisor has died: tear down, clear up, and have queue_serve() return. */
void queue_orphan(void);

/* The actor's life. Unless it is the `first`, it takes over from another. */
void queue_serve(bool first);
