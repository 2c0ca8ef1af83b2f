#include "actors/helper/local/snapshot/shim/passing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT_MARK "scm_fds:"
#define MOST_IN_A_MESSAGE 253 /* the kernel's */
#define MOST_MESSAGES 1000000

static long count_waiting(pid_t pid, int its_fd)
{
    char path[64], line[128];
    snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", pid, its_fd);
    FILE *info = fopen(path, "re");
    long count = info ? 0 : -1;
    while (info && fgets(line, sizeof(line), info))
        if (strncmp(line, COUNT_MARK, strlen(COUNT_MARK)) == 0)
            count = strtol(line + strlen(COUNT_MARK), NULL, 10);
    if (info)
        fclose(info);
    return count;
}

/* Looks at the next message, which stays where it is. Gives how many it has, or -1. */
static long peek(int socket_fd, bool (*visit)(int fd))
{
    static char bytes[4 << 20]; /* more than a message, or its descriptors would count twice */
    union {
        struct cmsghdr aligned;
        char room[CMSG_SPACE(MOST_IN_A_MESSAGE * sizeof(int)) + 1024];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof(bytes)},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof(control)};
    if (recvmsg(socket_fd, &message, MSG_PEEK | MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
        return -1;
    bool visited = !(message.msg_flags & MSG_CTRUNC);
    long count = 0;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        for (size_t at = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < part->cmsg_len;
             at += sizeof(int), count++) {
            int fd;
            memcpy(&fd, CMSG_DATA(part) + at, sizeof(fd));
            visited = visited && visit(fd);
            close(fd);
        }
    }
    return visited ? count : -1;
}

static bool peek_all(int socket_fd, long count, bool (*visit)(int fd))
{
    int offset;
    if (getsockopt(socket_fd, SOL_SOCKET, SO_PEEK_OFF, &offset, &(socklen_t){sizeof(offset)}) < 0 ||
        setsockopt(socket_fd, SOL_SOCKET, SO_PEEK_OFF, &(int){0}, sizeof(int)) < 0)
        return false;
    for (long seen, messages = 0;
         count > 0 && messages < MOST_MESSAGES && (seen = peek(socket_fd, visit)) >= 0; messages++)
        count -= seen;
    return setsockopt(socket_fd, SOL_SOCKET, SO_PEEK_OFF, &offset, sizeof(offset)) == 0 &&
           count <= 0;
}

bool passing_visit(pid_t pid, int its_fd, bool (*visit)(int fd))
{
    long count = count_waiting(pid, its_fd);
    if (count <= 0)
        return count == 0;
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    int socket_fd = (int)syscall(SYS_pidfd_getfd, pidfd, its_fd, 0);
    bool visited = socket_fd >= 0 && peek_all(socket_fd, count, visit);
    close(socket_fd);
    close(pidfd);
    return visited;
}
