/* Whether snapshots work on this host. Kernels break CRIU now and then, and `criu check` passes all
 * the same, so a bare desktop is really dumped and restored. */
#pragma once

#include "actors/helper/local/builder.h"

/* `stack` has a desktop, and CRIU is open. */
bool trial_run(const struct stack *stack, struct error *err);
