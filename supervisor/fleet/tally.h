/* What the fleet has done since the server began. */
#pragma once

#include "proto/ops/op.h"

#define TALLY_BOUNDS 9
extern const int64_t tally_bounds_ms[TALLY_BOUNDS];

struct call_tally {
    uint64_t count, errors, total_ms;
    uint64_t within[TALLY_BOUNDS]; /* how many took no longer than each bound */
};

#define OP_COUNT_ONE(name) OP_AT_##name,
enum {
    EACH_OP(OP_COUNT_ONE, OP_COUNT_ONE) OP_COUNT
};

extern struct tally {
    struct call_tally calls[OP_COUNT]; /* in the order of `ops` */
    uint64_t starts_refused, leases_expired, calls_repeated;
} tally;

void tally_call(const struct op *op, bool failed, int64_t took_ms);
