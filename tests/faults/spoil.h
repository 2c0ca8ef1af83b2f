/* Ways to damage a message, for any link, and to damage JSON. */
#pragma once

#include "proto/msg.h"
#include "tests/faults/dice.h"

/* A good message, and its bytes. */
struct specimen {
    const struct msg *msg;
    struct dice *dice;
    struct buf bytes;
};

/* Each leaves bytes that no receiver may accept. */
struct spoiler {
    const char *name;
    void (*spoil)(struct specimen *specimen);
};

/* Ends with a zeroed one. */
extern const struct spoiler spoilers[];

/* Appends the spoilt bytes of the message. */
void spoil_message(const struct spoiler *spoiler, const struct msg *msg, struct dice *dice,
                   struct buf *out);

/* Removes one member or item, at any depth, or gives it an odd value. */
void spoil_json(json_t *value, struct dice *dice);
