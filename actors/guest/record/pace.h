/* When a recording takes its frames. They fall on the ticks of its frame rate, and ticks are left
 * out while the screen is still, or while frames cost too much. Times are in milliseconds. */
#pragma once

#include "proto/limits.h"
#include "proto/memory.h"

#define LIMIT_RECORDING_CPU_PERCENT 20
#define LIMIT_RECORDING_BYTES_PER_S (512 * KIB)
#define LIMIT_FRAME_GAP_MS 1000

/* Times count from the first frame. It starts zeroed, but for `tick_ms`. */
struct pace {
    int64_t tick_ms;
    int64_t frames, frame_ms;   /* their number, and the time of the last */
    int64_t changed_ms;         /* when the screen last changed */
    int64_t rested_ms, paid_ms; /* when the processor time and the bytes so far are made up for */
};

/* Counts a frame that is taken now, and gives its time in the film. */
int64_t pace_begin_frame(struct pace *pace, int64_t now_ms);
void pace_end_frame(struct pace *pace, int64_t cpu_us, size_t bytes);

/* When the next frame is due if the screen changes now, and when if it does not change. */
int64_t pace_after_change(struct pace *pace, int64_t now_ms);
int64_t pace_when_still(const struct pace *pace);
