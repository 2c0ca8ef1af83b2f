/* The judge's seccomp filter. */
#pragma once

#include "proto/error.h"

/* From now on the process can read files, manage its memory, and write to the descriptors that it
 * has. Every other system call fails with EPERM. */
bool filter_allow_only_reading(struct error *err);
