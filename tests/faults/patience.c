#include "tests/faults/patience.h"

#include "actors/runtime/loop/loop.h"

struct patience patience_begin(int64_t ms, int64_t longest_pause_ms)
{
    return (struct patience){loop_now_ms() + ms, 1, longest_pause_ms};
}

static void lengthen(void *arg)
{
    struct patience *patience = arg;
    patience->pause_ms = MIN(patience->pause_ms * 3 / 2 + 1, patience->longest_pause_ms);
}

bool patience_spend(struct patience *patience)
{
    if (loop_now_ms() > patience->deadline_ms)
        return false;
    struct timer pause = {0};
    timer_start(&pause, patience->pause_ms, lengthen, patience);
    loop_turn();
    timer_stop(&pause);
    return true;
}
