/* Sockets' options, and the descriptors that lead out of the computer. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/helper/local/snapshot/shim/shim.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved

/* To force a buffer's size takes the host's root. The computer's own processes could not. */
EXPORTED int setsockopt(int fd, int level, int option, const void *value, socklen_t size)
{
    if (level == SOL_SOCKET && (option == SO_SNDBUFFORCE || option == SO_RCVBUFFORCE))
        option = option == SO_SNDBUFFORCE ? SO_SNDBUF : SO_RCVBUF;
    return NEXT(setsockopt)(fd, level, option, value, size);
}

/* Before 4.2, CRIU asks these of every socket. Newer kernels have them only for Unix ones. */
EXPORTED int getsockopt(int fd, int level, int option, void *value, socklen_t *size)
{
    int result = NEXT(getsockopt)(fd, level, option, value, size);
    if (result == 0 || errno != EOPNOTSUPP || level != SOL_SOCKET ||
        (option != SO_PASSCRED && option != SO_PASSSEC))
        return result;
    memset(value, 0, *size);
    return 0;
}

static unsigned long long network_of(int fd)
{
    unsigned long long cookie = 0;
    getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof(cookie)});
    return cookie;
}

/* OUTSIDE_COUNT for one that stays inside. */
static enum outside classify(int fd, const struct stat64 *status)
{
    static struct stat64 of_init[OUTSIDE_CONNECTION];
    static unsigned long long own_network;
    if (!own_network) {
        int probe_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        own_network = network_of(probe_fd);
        close(probe_fd);
        for (int i = 0; i < OUTSIDE_CONNECTION; i++) {
            char path[64];
            snprintf(path, sizeof(path), "/proc/%d/fd/%d", shim_dumped(), i);
            fstatat64(AT_FDCWD, path, &of_init[i], 0);
        }
    }
    for (enum outside i = 0; i < OUTSIDE_CONNECTION; i++)
        if (of_init[i].st_dev == status->st_dev && of_init[i].st_ino == status->st_ino)
            return i;
    unsigned long long network = network_of(fd); /* none for a pipe, or for a socket's file */
    return network && network != own_network ? OUTSIDE_CONNECTION : OUTSIDE_COUNT;
}

/* CRIU asks for a descriptor's link just after its status. */
static ino64_t last_disguised;

/* CRIU takes a file for external when told to, but would dump a pipe or a socket itself. */
EXPORTED int fstat64(int fd, struct stat64 *status)
{
    if (NEXT(fstat64)(fd, status) < 0)
        return -1;
    bool is_channel = S_ISSOCK(status->st_mode) || S_ISFIFO(status->st_mode);
    enum outside which = is_channel && shim_dumped() ? classify(fd, status) : OUTSIDE_COUNT;
    if (which != OUTSIDE_COUNT) {
        last_disguised = status->st_ino;
        status->st_mode = S_IFREG | 0600;
        status->st_ino = which + 1;
    }
    return 0;
}

EXPORTED ssize_t readlinkat(int dir_fd, const char *path, char *target, size_t room)
{
    ssize_t size = NEXT(readlinkat)(dir_fd, path, target, room);
    const char *number =
        size > 0 && target[size - 1] == ']' ? memchr(target, '[', (size_t)size) : NULL;
    if (number && last_disguised && strtoull(number + 1, NULL, 10) == last_disguised &&
        (strncmp(target, "socket:", 7) == 0 || strncmp(target, "pipe:", 5) == 0))
        target[0] = '/';
    return size;
}

EXPORTED ssize_t readlink(const char *path, char *target, size_t room)
{
    return readlinkat(AT_FDCWD, path, target, room);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
