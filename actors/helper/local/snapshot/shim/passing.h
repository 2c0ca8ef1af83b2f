/* Descriptors that one process has sent over a Unix socket, and that the other has yet to take. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Lends `visit` each that waits in that descriptor of a frozen process. False if not all could be
 * seen. */
bool passing_visit(pid_t pid, int its_fd, bool (*visit)(int fd));
