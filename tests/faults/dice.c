#include "tests/faults/dice.h"

struct dice dice_make(uint64_t seed, uint64_t stream)
{
    struct dice first = {seed}, second = {~stream};
    return (struct dice){dice_roll(&first) ^ dice_roll(&second)};
}

/* SplitMix64. */
uint64_t dice_roll(struct dice *dice)
{
    uint64_t mixed = dice->state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

size_t dice_below(struct dice *dice, size_t bound)
{
    return bound ? dice_roll(dice) % bound : 0;
}

int dice_between(struct dice *dice, int least, int most)
{
    return least + (int)dice_below(dice, (size_t)(most - least) + 1);
}

void dice_add_bytes(struct dice *dice, struct buf *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buf_add(out, &(uint8_t){(uint8_t)dice_roll(dice)}, 1);
}
