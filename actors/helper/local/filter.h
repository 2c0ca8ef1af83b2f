/* A seccomp filter against the parts of the kernel that namespaces do not divide. */
#pragma once

#include "proto/error.h"

/* It holds for this process and all that it starts, none of which can gain privileges by exec. */
bool filter_install(bool bars_set_id, struct error *err);
