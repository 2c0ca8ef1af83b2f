/* A quick check that a layer's files are as they were built. It covers each one's name, mode, size
 * and time, and reads no content. A copy of the cache that keeps those has the same fingerprint. */
#pragma once

#include <stdbool.h>

struct fingerprint {
    char text[17];
};

/* False if this process cannot tell, as when it has no descriptor left. A missing folder has a
 * fingerprint too. */
bool fingerprint_take(const char *folder, struct fingerprint *fingerprint);
