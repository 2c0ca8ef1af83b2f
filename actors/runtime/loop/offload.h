/* Work that may block, for a process whose loop must not. */
#pragma once

#include "actors/runtime/loop/loop.h"

/* Runs `work` on a thread of its own, and then `done` from the loop. Until then nothing else may
 * touch what `work` does. Where no thread can be had, `work` runs here. */
void offload(loop_fn *work, loop_fn *done, void *arg);
