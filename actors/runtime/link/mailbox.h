/* Numbered messages between the supervisor and one actor. A large blob goes through shared memory,
 * and is read a slice at a time, so that its size holds nobody up. Main thread only. */
#pragma once

#include "actors/runtime/loop/loop.h"
#include "proto/msg.h"

/* Gets the next message, whose members it may take. Or gets NULL and the fault, for bytes that are
 * no message, or one out of sequence; nothing more comes after that. It may close the mailbox. */
typedef void mailbox_fn(void *arg, struct msg *msg, const struct error *fault);

/* Lives inside its owner, who sets the first group. */
struct mailbox {
    mailbox_fn *fn;
    void *arg;
    int sending_fd, receiving_fd; /* memfds, which it owns once it has been asked to open */

    struct wire *wire; /* NULL unless it is open */
    uint64_t sent, received, next_offset;
    struct msg arriving;
    struct timer next_slice;
};

/* As wire_open(). */
bool mailbox_open(struct mailbox *box, const char *folder, const char *name, bool listens,
                  struct error *err);

/* Numbers and queues the message, which is lent, and never blocks. Nothing is ever sent twice.
 * After a failure the link is as it was. One that is not open drops the message. */
bool mailbox_post(struct mailbox *box, struct msg msg, struct error *err);

/* The same for a small message. The reference of `body`, which may be NULL, is taken. */
void mailbox_tell(struct mailbox *box, enum msg_type type, uint64_t id, json_t *body);

/* As wire_close(). Closing twice is harmless. */
void mailbox_close(struct mailbox *box);
