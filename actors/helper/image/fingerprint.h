/* A quick check that a layer's files are as they were built. It covers each one's name, mode, size
 * and time, and reads no content. A copy of the cache that keeps those has the same fingerprint. */
#pragma once

#include <stdbool.h>

struct fingerprint {
    char whole[17];
    char outline[17]; /* less what the folders of /usr/share hold: most files, few programs */
};

/* False if this process cannot tell, as when it has no descriptor left. A missing folder has a
 * fingerprint too. Unless `whole`, only the outline is taken. */
bool fingerprint_take(const char *folder, bool whole, struct fingerprint *fingerprint);
