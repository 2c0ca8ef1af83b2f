/* Mapped files that have no name, such as memfds. Where a process of the computer has one open,
 * that descriptor serves. Else a memfd stands in for it, filled from all of its mappings. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* By the name that /proc gives it. */
bool nameless_is(const char *name);

/* The one that is mapped at that address, or -1. The computer is frozen by then. */
int nameless_open(pid_t pid, unsigned long start);
