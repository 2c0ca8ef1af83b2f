/* A library that is preloaded into CRIU, and answers the calls that a user namespace refuses. Each
 * file gives the reason for its own. It links nothing but the C library, which is CRIU's. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <sys/types.h>

#include "actors/helper/local/snapshot/places.h"

#define EXPORTED __attribute__((visibility("default")))

/* The C library's own function of that name. */
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(name) *next_;                                                            \
        next_ ? next_ : (next_ = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                     \
    })

/* The init of the computer that is being dumped; 0 in a restore. */
pid_t shim_dumped(void);

/* Opens what CRIU may not: an entry of /proc/PID/map_files. Gives -1 for any other path. */
int shim_open_mapped(int dir_fd, const char *path);
