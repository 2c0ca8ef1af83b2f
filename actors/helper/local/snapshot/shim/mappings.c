/* The files behind mappings. CRIU opens them in /proc/PID/map_files, which takes the host's root.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "actors/helper/local/snapshot/shim/nameless.h"
#include "actors/helper/local/snapshot/shim/shim.h"

#define MAP_FILES "/map_files/"

/* Of a System V segment that it has mapped itself, CRIU wants only to know the holes. A page that
 * is not in memory is one, unless the host swaps. */
static int open_holes(char *start, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    struct sysinfo host;
    unsigned char *present = malloc(size / page + 1);
    int fd = present ? memfd_create("holes", MFD_CLOEXEC) : -1;
    bool made = fd >= 0 && ftruncate(fd, (off_t)size) == 0;
    bool known =
        made && sysinfo(&host) == 0 && host.totalswap == 0 && mincore(start, size, present) == 0;
    for (size_t at = 0; made && at < size; at += page)
        made = (known && !(present[at / page] & 1)) || pwrite(fd, "", 1, (off_t)at) == 1;
    free(present);
    if (!made && fd >= 0)
        close(fd);
    return made ? fd : -1;
}

int shim_open_mapped(int dir_fd, const char *path)
{
    char folder[64] = "", full[PATH_MAX + 64], name[PATH_MAX] = "";
    snprintf(full, sizeof(full), "/proc/self/fd/%d", dir_fd);
    if (path[0] != '/' && readlink(full, folder, sizeof(folder) - 1) < 0)
        return -1;
    snprintf(full, sizeof(full), "%s%s%s", folder, *folder ? "/" : "", path);
    char *range = strncmp(full, "/proc/", 6) == 0 ? strstr(full, MAP_FILES) : NULL;
    if (!range || readlinkat(dir_fd, path, name, sizeof(name) - 1) < 0)
        return -1;
    pid_t pid = (pid_t)strtol(full + 6, NULL, 10);
    unsigned long start = strtoul(range + strlen(MAP_FILES), &range, 16);
    unsigned long end = strtoul(range + 1, NULL, 16);
    if (strncmp(name, "/SYSV", 5) == 0)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel names it so
        return pid == 0 || pid == getpid() ? open_holes((char *)start, end - start) : -1;
    if (nameless_is(name))
        return nameless_open(pid, start);
    snprintf(full, sizeof(full), "/proc/%d/root%s", pid ? pid : getpid(), name);
    return open(full, O_RDONLY | O_CLOEXEC);
}

static int open_at(int dir_fd, const char *path, int flags, mode_t mode)
{
    int fd = NEXT(openat64)(dir_fd, path, flags, mode);
    if (fd >= 0 || errno != EPERM)
        return fd;
    fd = shim_open_mapped(dir_fd, path);
    errno = EPERM;
    return fd;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,*reserved-identifier,cert-dcl*)

EXPORTED int openat64(int dir_fd, const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    mode_t mode = va_arg(args, mode_t);
    va_end(args);
    return open_at(dir_fd, path, flags, mode);
}

/* What a fortified build calls in its place. */
int __openat64_2(int dir_fd, const char *path, int flags);
EXPORTED int __openat64_2(int dir_fd, const char *path, int flags)
{
    return open_at(dir_fd, path, flags, 0);
}

/* CRIU learns the device of shared memory from a mapping of its own. A memfd has the same. */
EXPORTED int stat64(const char *path, struct stat64 *status)
{
    int result = NEXT(stat64)(path, status);
    if (result == 0 || errno != EPERM || !strstr(path, "/self" MAP_FILES))
        return result;
    int fd = memfd_create("device", MFD_CLOEXEC);
    result = fstat64(fd, status);
    close(fd);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,*reserved-identifier,cert-dcl*)
