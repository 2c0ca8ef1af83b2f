/* Seeded choices, the same on every machine. */
#pragma once

#include "proto/buf.h"

struct dice {
    uint64_t state;
};

/* One of a seed's many separate streams. */
struct dice dice_make(uint64_t seed, uint64_t stream);

uint64_t dice_roll(struct dice *dice);
size_t dice_below(struct dice *dice, size_t bound);
int dice_between(struct dice *dice, int least, int most);
void dice_add_bytes(struct dice *dice, struct buf *out, size_t count);

#define DICE_PICK(dice, array) ((array)[dice_below(dice, COUNT_OF(array))])
