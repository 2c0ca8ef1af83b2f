/* Learning that something was drawn. Drawing wakes the driver only while somebody watches. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "actors/guest/x11/x11.h"

/* Lives inside its owner, like a timer. */
struct damage_watch {
    struct x11_listener listener;
    struct timer pace;
    uint32_t id; /* 0 on a server without DAMAGE, which is polled */
    int64_t interval_ms, called_ms;
    loop_fn *fn;
    void *arg;
};

/* Calls fn soon, and then whenever pixels may have changed, at most once in each interval. */
void damage_watch_start(struct damage_watch *watch, int64_t interval_ms, loop_fn *fn, void *arg);
void damage_watch_stop(struct damage_watch *watch);

/* A box around all that was drawn since the last call, so it serves one caller. Where that is not
 * known, it is larger than any screen. */
struct box damage_take(void);
