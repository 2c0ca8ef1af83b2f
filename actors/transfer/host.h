/* The host's side of a transfer: which paths an agent may name, and making one all at once. */
#pragma once

#include "proto/error.h"

/* `folder` is the computer's run folder. It waits until no other transfer of that computer runs,
 * and clears away the draft of one that was killed. */
bool host_open(const char *folder, struct error *err);
void host_close(void);

/* A path that nothing has yet, and that goes with this transfer. The caller frees it. */
char *host_scratch(const char *name);

/* The real path of something to read, which the caller frees; or NULL if it is not allowed. */
char *host_source(const char *given, struct error *err);

/* Something new on the host, which is built in a hidden folder on the same file system. */
struct host_draft {
    bool may_be_empty; /* its owner lets it take the place of an empty folder */
    char *path;        /* where it will be */
    char *folder;      /* the hidden folder */
    char *top;         /* in that folder: what the caller makes, and what will be moved */
};

/* Leaves nothing of a draft but what was committed. */
#define AUTO_DRAFT __attribute__((cleanup(host_draft_close)))

/* Refuses a path that is not allowed, or that exists. */
bool host_draft_open(struct host_draft *draft, const char *given, struct error *err);

/* Never replaces what has come to be there meanwhile, and does nothing after a cancel or over a
 * remote owner's quota. */
bool host_draft_commit(const struct host_draft *draft, struct error *err);

void host_draft_close(struct host_draft *draft);
