/* Waiting for a condition, while the event loop turns. No verdict rests on how long a thing takes,
 * only on whether it ever happens. */
#pragma once

#include "proto/memory.h"

#define PATIENCE_MS 60000

/* The first real computer may have to wait for its image. */
#define BUILD_PATIENCE_MS 600000

struct patience {
    int64_t deadline_ms, pause_ms, longest_pause_ms;
};

struct patience patience_begin(int64_t ms, int64_t longest_pause_ms);

/* Waits for an event, or for a pause that grows. False once the time is up. */
bool patience_spend(struct patience *patience);

/* Gives whether the condition came true in time. */
#define AWAIT_WITH_PAUSES(ms, longest_pause_ms, condition)                                         \
    __extension__({                                                                                \
        struct patience patience_ = patience_begin(ms, longest_pause_ms);                          \
        bool met_;                                                                                 \
        while (!(met_ = (condition)) && patience_spend(&patience_))                                \
            continue;                                                                              \
        met_;                                                                                      \
    })

#define AWAIT_WITHIN(ms, condition) AWAIT_WITH_PAUSES(ms, 100, condition)
#define AWAIT(condition) AWAIT_WITHIN(PATIENCE_MS, condition)

/* For a moment that is soon over. */
#define AWAIT_BRISKLY(condition) AWAIT_WITH_PAUSES(PATIENCE_MS, 1, condition)
