/* Runs a layer's steps through any builder: their input, progress, cancelling and errors. */
#pragma once

#include <sys/types.h>

#include "actors/helper/image/base.h"
#include "actors/helper/image/layer.h"

#define LIMIT_BUILD_PROCESSES 4096
#define LIMIT_BUILD_REVIEWS 500

/* Starts the step with that environment and descriptors 0 to 2, and gives the pid of a child that
 * ends as the step does, or -1. A cancelled build kills that child. */
typedef pid_t build_start_fn(void *arg, const struct step *step, const char *const *env,
                             const int fds[3], struct error *err);

bool build_layer(const struct layer *layer, const struct base *base, build_start_fn *start,
                 void *arg, struct error *err);
