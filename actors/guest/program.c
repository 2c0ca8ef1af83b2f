#include "actors/guest/program.h"

#include <limits.h>
#include <unistd.h>

#include "proto/memory.h"

char *guest_program(const char *name)
{
    char own[PATH_MAX] = {0};
    (void)!readlink("/proc/self/exe", own, sizeof(own) - 1);
    const char *slash = strrchr(own, '/');
    return xformat("%.*s/%s", slash ? (int)(slash - own) : 0, own, name);
}
