/* Ordered messages between the supervisor and one actor, over nng's pair1. Main thread only. */
#pragma once

#include "proto/msg.h"

struct mailbox;

/* Gets the next message, whose members it may take. Or gets NULL and the fault, for bytes that are
 * no message, or one out of sequence; nothing more comes after that. It may close the mailbox. */
typedef void mailbox_fn(void *arg, struct msg *msg, const struct error *fault);

/* One end listens at `name` in the folder, and then the other dials it. NULL on failure. */
struct mailbox *mailbox_open(const char *folder, const char *name, bool listens, mailbox_fn *fn,
                             void *arg, struct error *err);

/* Numbers and queues the message, and never blocks. Nothing is ever sent twice. It fails only for
 * a large message that cannot be written to its file, and the link is then as it was. */
bool mailbox_post(struct mailbox *box, struct msg *msg, struct error *err);

/* The same for a small message. The reference of `body`, which may be NULL, is taken. */
void mailbox_tell(struct mailbox *box, enum msg_type type, uint64_t id, json_t *body);

/* Drops what is still queued. The peer must be dead or dying. Takes NULL. */
void mailbox_close(struct mailbox *box);
