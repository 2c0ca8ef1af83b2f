#include "supervisor/fleet/tally.h"

const int64_t tally_bounds_ms[TALLY_BOUNDS] = {5, 20, 50, 200, 500, 2000, 5000, 20000, 120000};

struct tally tally;

void tally_call(const struct op *op, bool failed, int64_t took_ms)
{
    size_t at = 0;
    while (ops[at] != op)
        at++;
    struct call_tally *calls = &tally.calls[at];
    calls->count++;
    calls->errors += failed;
    calls->total_ms += (uint64_t)took_ms;
    for (size_t i = 0; i < TALLY_BOUNDS; i++)
        calls->within[i] += took_ms <= tally_bounds_ms[i];
}
