#include "actors/guest/record/pace.h"

/* The cursor's moves draw nothing, so they show only in the frames of a still screen. */
#define LIVELY_GAP_MS 300
#define LIVELY_FOR_MS 3000

#define BURST_MS 8000 /* so much of the allowance of bytes can be saved up */

int64_t pace_begin_frame(struct pace *pace, int64_t now_ms)
{
    int64_t nearest_ms = (now_ms + pace->tick_ms / 2) / pace->tick_ms * pace->tick_ms;
    pace->frame_ms = pace->frames++ ? MAX(nearest_ms, pace->frame_ms + pace->tick_ms) : 0;
    return pace->frame_ms;
}

void pace_end_frame(struct pace *pace, int64_t cpu_us, size_t bytes)
{
    pace->rested_ms = pace->frame_ms + cpu_us / 10 / LIMIT_RECORDING_CPU_PERCENT;
    pace->paid_ms =
        MAX(pace->paid_ms, pace->frame_ms) + (int64_t)(bytes * 1000 / LIMIT_RECORDING_BYTES_PER_S);
}

static int64_t first_tick_from(const struct pace *pace, int64_t wanted_ms)
{
    wanted_ms = MAX(wanted_ms, MAX(pace->rested_ms, pace->paid_ms - BURST_MS));
    int64_t ticks = (wanted_ms - pace->frame_ms + pace->tick_ms - 1) / pace->tick_ms;
    return pace->frame_ms + MAX(MIN(ticks, LIMIT_FRAME_GAP_MS / pace->tick_ms), 1) * pace->tick_ms;
}

int64_t pace_after_change(struct pace *pace, int64_t now_ms)
{
    pace->changed_ms = now_ms;
    return first_tick_from(pace, now_ms);
}

int64_t pace_when_still(const struct pace *pace)
{
    bool lively = pace->frame_ms - pace->changed_ms < LIVELY_FOR_MS;
    return first_tick_from(pace, pace->frame_ms + (lively ? LIVELY_GAP_MS : LIMIT_FRAME_GAP_MS));
}
